"""The Python function of `compare-models`."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal

from fairness.api.arguments import Label, Labels, Names, given_settings, run_on_table
from fairness.core.result import Result
from fairness.scoring.request import Task


def compare_models(
    table: object = None,
    *,
    models: Mapping[str, Mapping[str, object]] | Names | None = None,
    equal_rate: bool | None = None,
    checks: Names | Mapping[str, Names] | None = None,
    confidence: float | None = None,
    strict: bool | None = None,
    sensitive_variable: Names | None = None,
    group_probabilities: Names | Mapping[str, Names | Mapping[Label, Names]] | None = None,
    reference_level: Label | Sequence[Label] | Mapping[str, Label] | None = None,
    missing_level: str | None = None,
    intersections: bool | str | Sequence[Names] | None = None,
    bands: Names | Mapping[str, Sequence[float]] | None = None,
    pool: Names | Mapping[str, Mapping[Label, Labels]] | None = None,
    min_group_size: int | None = None,
    where: str | None = None,
    response: str | None = None,
    event: Labels | None = None,
    response_levels: Sequence[Label] | None = None,
    task: Task | None = None,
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
    sql: Names | None = None,
    title: str | None = None,
    notes: Names | Mapping[str, Label] | None = None,
    warehouse: str | None = None,
    audit_name: str | None = None,
    period: Label | date | None = None,
    **other_spellings: object,
) -> Result:
    """Tests whether each challenger is fairer than the champion on the same rows, and what that costs in performance.

    Args:
        table: A file, a folder, a catalog table or a JDBC URL. In Python, also a DataFrame or an Arrow table.
        models: Each model's name and prediction settings, the champion first, as champion: {predicted_variables:
            p_old}.
        equal_rate: Move each challenger's cutoff so that it gives the favourable decision as often as the champion.
        checks: Limits on each challenger's change, such as equalized_odds_change <= 0.02, auc_change >= -0.01 or psi <=
            0.1.
        confidence: The confidence level of every interval and check. By default 0.95.
        strict: Let an inconclusive check fail the run too.
        sensitive_variable: The columns whose groups are compared. Without group_probabilities, it is required.
        group_probabilities: For groups that are not recorded, each one's column of probabilities, as race:
            White=p_white,Black=p_black. It is refused here.
        reference_level: The group that the others are measured against: White, or per variable, race=White.
        missing_level: A name, such as Unknown, under which missing sensitive values are compared like any group.
        intersections: Variables to cross, as race x sex. By itself, or true: each pair of sensitive variables, and all
            together.
        bands: Edges that turn a number into groups: age=25,45 gives <25, 25 to <45 and >=45.
        pool: Levels to assess as one group, as race: Minority=Black,Hispanic.
        min_group_size: Groups with fewer rows are listed, but left out of gaps and checks. By default 1.
        where: A Spark SQL condition that picks the rows to assess.
        response: The column with the true outcome. Without it, only the metrics that need none are given.
        event: The response value of interest, or several. With one probability per level, the first level by default.
        response_levels: The response's values, in the order of predicted_variables.
        task: Inferred from event, response_levels and the response when not given.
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
        sql: Spark SQL expressions, each as expr AS name, that make columns for all the models.
        title: The report's title.
        notes: Named texts for the report, such as the owner, the reviewer and a conclusion, each as NAME=text.
        warehouse: The catalog schema that the result tables go to. It needs audit_name and period.
        audit_name: The name that an audit keeps from run to run.
        period: What this run covers, such as 2026-03-31. It labels the result and filters no rows.
        **other_spellings: Any of these under another of its names, such as camelCase.

    Returns:
        The tables, findings and provenance, with each model's assessment in `children`. Only `warehouse` is written.

    Raises:
        InputError: The settings or the data are wrong, or the models do not predict the same thing.

    Example:
        >>> models = {"current": {"predicted_variables": "p_default", "cutoff": 0.3}, "new": {"model_table": "gb.pkl"}}
        >>> result = compare_models(loans, models=models, equal_rate=True, sensitive_variable="race",
        ...                         response="defaulted", event=1, favorable="non_event")  # doctest: +SKIP
        >>> result.tables["differences"]  # doctest: +SKIP
    """
    settings = given_settings(locals())
    from fairness.audits.models.run import run_compare_models
    from fairness.audits.models.settings import CompareModelsSettings

    return run_on_table(CompareModelsSettings, settings, run_compare_models)
