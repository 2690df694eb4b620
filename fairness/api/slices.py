"""The Python function of `slices`."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal

from fairness.api.arguments import FilePath, Label, Labels, Names, given_settings, run_on_table
from fairness.core.result import Result
from fairness.scoring.request import Task


def find_slices(
    table: object = None,
    *,
    where: str | None = None,
    features: Names | None = None,
    metric: str | None = None,
    direction: Literal["higher", "lower"] | None = None,
    max_conditions: int | None = None,
    min_share: float | None = None,
    top_k: int | None = None,
    search_rows: int | None = None,
    seed: int | None = None,
    response: str | None = None,
    event: Labels | None = None,
    response_levels: Sequence[Label] | None = None,
    predicted_variables: Names | None = None,
    score: str | None = None,
    higher_score_means: Literal["event", "non_event"] | None = None,
    decision: str | None = None,
    favorable_decision: Labels | None = None,
    task: Task | None = None,
    cutoff: float | None = None,
    top: str | int | None = None,
    top_within: str | None = None,
    favorable: Literal["event", "non_event", "higher", "lower"] | None = None,
    frequency: str | None = None,
    weight: str | None = None,
    format: str | None = None,
    read_options: Names | Mapping[str, Label] | None = None,
    join_table: object = None,
    join_on: Names | None = None,
    join_format: str | None = None,
    join_options: Names | Mapping[str, Label] | None = None,
    engine: Literal["auto", "local", "spark"] | None = None,
    model_table: object = None,
    code: FilePath | None = None,
    sql: Names | None = None,
    model_table_type: Literal["NONE", "ASTORE", "DATASTEP", "SQL"] | None = None,
    scored_table: FilePath | None = None,
    replace: bool | None = None,
    title: str | None = None,
    notes: Names | Mapping[str, Label] | None = None,
    warehouse: str | None = None,
    audit_name: str | None = None,
    period: Label | date | None = None,
    model_features: Names | None = None,
    checks: Names | None = None,
    confidence: float | None = None,
    strict: bool | None = None,
    **other_spellings: object,
) -> Result:
    """Searches for the slices of a table in which a metric is worst, and confirms them on held-out rows.

    Args:
        table: A file, a folder, a catalog table or a JDBC URL. In Python, also a DataFrame or an Arrow table.
        where: A Spark SQL condition that picks the rows to assess.
        features: The columns to search: numbers, dates and categories, sensitive or not. Required.
        metric: A rate or mean of group_metrics. By default error_at_cutoff, and mae for amounts.
        direction: Whether to look for slices in which the metric is higher or lower. By default, whichever is worse.
        max_conditions: The most conditions that a slice may have. By default 3.
        min_share: The smallest slice, as a share of the searched rows. By default 0.01.
        top_k: The most slices to test and list. By default 10.
        search_rows: The most rows to search. At least half of the rows are held out in any case. By default 100000.
        seed: Decides which rows are searched. By default 0.
        response: The column with the true outcome. Without it, only the metrics that need none are given.
        event: The response value of interest, or several. With one probability per level, the first level by default.
        response_levels: The response's values, in the order of predicted_variables.
        predicted_variables: The event's probability, one probability per level, a hard decision, or a predicted amount.
            With a model, the names that its predictions get: by default P_<response><level>.
        score: Instead of predicted_variables, a column of scores on any scale, with higher_score_means and cutoff or
            top.
        higher_score_means: What a high score predicts.
        decision: Instead of predicted_variables, a column with the decision that was taken. It needs
            favorable_decision.
        favorable_decision: The values of decision that are good for the person.
        task: Inferred from event, response_levels and the response when not given.
        cutoff: A probability at or above this predicts the event, and a score at or above it what a high score means.
            By default 0.5.
        top: Instead of cutoff, the share or number of highest scores to take, as 20% or 500. Tied rows are all taken.
        top_within: A column, such as the job, within each value of which top is taken.
        favorable: Which predicted outcome is good for the person, or for amounts, which direction.
        frequency: A column that says how many times each row occurs.
        weight: A column that says how much each row counts for.
        format: The table's format, such as parquet, csv or any other of Spark's. Inferred from file names when not
            given.
        read_options: Options for the reader, as NAME=value: sheet, sep, decimal, bad_rows, or any of Spark's.
        join_table: A second table, such as demographics, whose columns are added to the rows. It may hold each key only
            once.
        join_on: The key columns of the join. Where the two tables name one differently, write id=applicant_id.
        join_format: As format, for join_table.
        join_options: As read_options, for join_table.
        engine: What reads the rows. The local engine needs no Java, and auto takes it unless the run calls for Spark.
        model_table: A stored model: an MLflow URI, a registered name, a file, a folder or a .sas file. In Python, also
            the object.
        code: DATA-step score code, as text or a .sas file.
        sql: Spark SQL expressions, each as expr AS name. A name serves as a column or a prediction, and in later ones.
        model_table_type: Inferred from model_table, code and sql when not given.
        scored_table: A path or catalog table to write the input to, with its predictions.
        replace: Let scored_table replace a table that exists.
        title: The report's title.
        notes: Named texts for the report, such as the owner, the reviewer and a conclusion, each as NAME=text.
        warehouse: The catalog schema that the result tables go to. It needs audit_name and period.
        audit_name: The name that an audit keeps from run to run.
        period: What this run covers, such as 2026-03-31. It labels the result and filters no rows.
        model_features: The model's input columns in training order, for a model that does not name them.
        checks: Upper limits on confirmed_slices, difference or excluded_share, such as confirmed_slices <= 0.
        confidence: The confidence level of every interval, test and check. By default 0.95.
        strict: Let an inconclusive check fail the run too.
        **other_spellings: Any of these under another of its names, such as camelCase.

    Returns:
        The tables, findings and provenance. Only `scored_table` and `warehouse` are written.

    Raises:
        InputError: The settings or the data are wrong, or the search would be too large.

    Example:
        >>> result = find_slices(loans, features=["region", "age", "purpose"], response="default", event=1,
        ...                      predicted_variables="p_default")  # doctest: +SKIP
        >>> result.tables["slices"].query("confirmed")  # doctest: +SKIP
    """
    settings = given_settings(locals())
    from fairness.audits.slices.run import run_slices
    from fairness.audits.slices.settings import SlicesSettings

    return run_on_table(SlicesSettings, settings, run_slices)
