"""The Python function of `mitigate`."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal

from fairness.api.arguments import FilePath, Label, Labels, Names, given_settings, run_on_table
from fairness.audits.mitigate.settings import Method, Metric, MitigateSettings
from fairness.core.result import Result
from fairness.scoring.request import Task


def mitigate_bias(
    table: object = None,
    *,
    where: str | None = None,
    metric: Metric | None = None,
    max_loss: float | None = None,
    methods: Method | Sequence[Method] | None = None,
    sample_rows: int | None = None,
    max_fits: int | None = None,
    max_minutes: float | None = None,
    seed: int | None = None,
    confidence: float | None = None,
    sensitive_variable: Names | None = None,
    group_probabilities: Names | Mapping[str, Names | Mapping[Label, Names]] | None = None,
    reference_level: Label | Sequence[Label] | Mapping[str, Label] | None = None,
    missing_level: str | None = None,
    intersections: bool | str | Sequence[Names] | None = None,
    bands: Names | Mapping[str, Sequence[float]] | None = None,
    pool: Names | Mapping[str, Mapping[Label, Labels]] | None = None,
    min_group_size: int | None = None,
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
    features: Names | None = None,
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
    **other_spellings: object,
) -> Result:
    """Searches for a less discriminatory alternative to a model, and confirms it on held-out rows.

    Args:
        table: A file, a folder, a catalog table or a JDBC URL. In Python, also a DataFrame or an Arrow table.
        where: A Spark SQL condition that picks the rows to assess.
        metric: The row of bias_metrics to improve, for the first sensitive variable. The others must not get worse. By
            default disparate_impact.
        max_loss: The AUC that may be given up. By default 0.01.
        methods: Any of cutoff, drop_features, reweigh and reduction. By default, all that the input allows.
        sample_rows: The most rows to draw. They are divided into parts to fit on, to choose on and to report from. By
            default 100000.
        max_fits: The most candidates to fit. By default 100.
        max_minutes: No further fit is started after this time. By default 30.
        seed: Decides which rows are drawn, and seeds an estimator that has no seed of its own. By default 0.
        confidence: The confidence level of every interval and test. By default 0.95.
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
        response: The column with the true outcome. Without it, only the metrics that need none are given.
        event: The response value of interest, or several. With one probability per level, the first level by default.
        response_levels: The response's values, in the order of predicted_variables.
        predicted_variables: The event's probability, one probability per level, a hard decision, or a predicted amount.
            With a model, the names that its predictions get: by default P_<response><level>.
        score: Instead of predicted_variables, a column of scores on any scale, with higher_score_means and cutoff or
            top.
        higher_score_means: What a high score predicts.
        decision: Instead of predicted_variables, a column with the decision that was taken. It needs
            favorable_decision. It is refused here.
        favorable_decision: The values of decision that are good for the person. It is refused here.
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
        features: The model's input columns in training order, for a model that does not name them.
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
        model_features: Another name for features, as explain and slices have it.
        **other_spellings: Any of these under another of its names, such as camelCase.

    Returns:
        The tables, findings and provenance, and as `model` the recommended fitted estimator or None. Only
        `scored_table` and `warehouse` are written.

    Raises:
        InputError: The settings or the data are wrong.

    Example:
        >>> result = mitigate_bias(loans, model_table=pipeline, sensitive_variable="race", response="default", event=1,
        ...                        favorable="non_event", cutoff=0.3)  # doctest: +SKIP
        >>> result.tables["candidates"].query("recommended")  # doctest: +SKIP
    """
    settings = given_settings(locals())
    from fairness.audits.mitigate.run import run_mitigate

    return run_on_table(MitigateSettings, settings, run_mitigate)
