"""The audits as Python functions.

Each keyword parameter is a setting, and None stands for one that is not given. Each function imports its audit only
when it is called, so that importing the package is quick.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, Literal

from fairness.core.result import Result
from fairness.core.warehouse_settings import WarehouseSettings
from fairness.scoring.request import Task

FilePath = str | os.PathLike[str]
Names = str | Sequence[str]
Label = str | int | float | bool
Labels = Label | Sequence[Label]
Run = Result | FilePath


def assess_bias(
    table: object = None,
    *,
    where: str | None = None,
    sensitive_variable: Names | None = None,
    group_probabilities: Names | Mapping[str, Names | Mapping[Label, Names]] | None = None,
    response: str | None = None,
    event: Labels | None = None,
    labels_pending: bool | None = None,
    response_levels: Sequence[Label] | None = None,
    predicted_variables: Names | None = None,
    score: str | None = None,
    higher_score_means: Literal["event", "non_event"] | None = None,
    decision: str | None = None,
    favorable_decision: Labels | None = None,
    task: Task | None = None,
    reference_level: Label | Sequence[Label] | Mapping[str, Label] | None = None,
    cutoff: float | None = None,
    top: str | int | None = None,
    top_within: str | None = None,
    n_bins: int | None = None,
    roc_step: float | None = None,
    selection_depth: float | None = None,
    frequency: str | None = None,
    weight: str | None = None,
    favorable: Literal["event", "non_event", "higher", "lower"] | None = None,
    missing_level: str | None = None,
    intersections: bool | str | Sequence[Names] | None = None,
    bands: Names | Mapping[str, Sequence[float]] | None = None,
    pool: Names | Mapping[str, Mapping[Label, Labels]] | None = None,
    group_estimator: Literal["both", "linear", "weighted"] | None = None,
    self_reported: Names | Mapping[str, str] | None = None,
    control_variable: str | None = None,
    by: str | None = None,
    checks: Names | Mapping[str, Names] | None = None,
    confidence: float | None = None,
    strict: bool | None = None,
    min_group_size: int | None = None,
    min_impact_share: float | None = None,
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
    **other_spellings: object,
) -> Result:
    """Measures how a model's predictions differ between the groups of sensitive variables.

    Args:
        table: A file, a folder, a catalog table or a JDBC URL. In Python, also a DataFrame or an Arrow table.
        where: A Spark SQL condition that picks the rows to assess.
        sensitive_variable: The columns whose groups are compared. It is required unless group_probabilities is given.
        group_probabilities: For groups that are not recorded, each one's column of probabilities, as race:
            White=p_white,Black=p_black.
        response: The column with the true outcome. Without it, only the metrics that need none are given.
        event: The response value of interest, or several. With one probability per level, the first level by default.
        labels_pending: Allow a table in which no row has a response yet. Checks that need one are then inconclusive.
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
        reference_level: The group that the others are measured against: White, or per variable, race=White.
        cutoff: A probability at or above this predicts the event, and a score at or above it what a high score means.
            By default 0.5.
        top: Instead of cutoff, the share or number of highest scores to take, as 20% or 500. Tied rows are all taken.
        top_within: A column, such as the job, within each value of which top is taken.
        n_bins: The number of bins in the lift table. By default 20.
        roc_step: The distance between the cutoffs of the roc table. For a score, it is a share of the range. By default
            0.05.
        selection_depth: The depth, in percent, at which group_metrics reports lift. By default 10.
        frequency: A column that says how many times each row occurs.
        weight: A column that says how much each row counts for.
        favorable: Which predicted outcome is good for the person, or for amounts, which direction.
        missing_level: A name, such as Unknown, under which missing sensitive values are compared like any group.
        intersections: Variables to cross, as race x sex. By itself, or true: each pair of sensitive variables, and all
            together.
        bands: Edges that turn a number into groups: age=25,45 gives <25, 25 to <45 and >=45.
        pool: Levels to assess as one group, as race: Minority=Black,Hispanic.
        group_estimator: How figures are estimated from group_probabilities. With both, every interval and check spans
            the two. By default both.
        self_reported: A column in which some rows report their group, to test group_probabilities on, as
            race=reported_race.
        control_variable: A column within whose values the groups are also compared.
        by: A column, such as a month, for each value of which a separate assessment is made.
        checks: Limits such as equalized_odds <= 0.1, or for one variable, race: disparate_impact >= 0.8.
        confidence: The confidence level of every interval and check. By default 0.95.
        strict: Let an inconclusive check fail the run too.
        min_group_size: Groups with fewer rows are listed, but left out of gaps and checks. By default 1.
        min_impact_share: Groups with a smaller share of the rows are set aside from disparate_impact and the impact
            table. By default 0.
        format: The table's format, such as parquet, csv or any other of Spark's. Inferred from file names when not
            given.
        read_options: Options for the reader, as NAME=value: sheet, sep, decimal, bad_rows, or any of Spark's.
        join_table: A second table, such as demographics, whose columns are added to the rows. It may hold each key only
            once.
        join_on: The key columns of the join. Where the two tables name one differently, write id=applicant_id.
        join_format: As format, for join_table.
        join_options: As read_options, for join_table.
        engine: What reads the rows. The local engine needs no Java, and auto takes it unless the run calls for Spark.
            By default auto.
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
        **other_spellings: Any of these under another of its names, such as SAS's camelCase.

    Returns:
        The tables, findings and provenance. Nothing is printed or logged.
        Only `scored_table` and `warehouse` are written.

    Raises:
        InputError: The settings or the data are wrong.

    Example:
        >>> result = assess_bias(loans, sensitive_variable="race", response="default", event=1,
        ...                      predicted_variables="p_default")  # doctest: +SKIP
        >>> result.tables["bias_metrics"]  # doctest: +SKIP
    """
    settings = _given(locals())
    from fairness.audits.assess.run import run_assessment
    from fairness.audits.assess.settings import AssessSettings

    frame = None if isinstance(table, str | os.PathLike) else settings.pop("table", None)
    parsed = AssessSettings.parse(settings)
    return _run_and_store(parsed, lambda: run_assessment(parsed, frame))


def explain_gap(
    table: object = None,
    *,
    target: str | None = None,
    features: Names | None = None,
    categorical: Names | None = None,
    checks: Names | Mapping[str, Names] | None = None,
    confidence: float | None = None,
    strict: bool | None = None,
    seed: int | None = None,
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
    **other_spellings: object,
) -> Result:
    """Adjusts the gaps between groups for features, and finds which features account for them or stand in for a group.

    Args:
        table: A file, a folder, a catalog table or a JDBC URL. In Python, also a DataFrame or an Arrow table.
        target: The column whose gap is explained: a price, a score, a prediction, or with event a yes or no.
        features: The columns that may account for the gap: numbers, categories, booleans or dates. Required.
        categorical: The features whose numbers or dates are codes, so that each value gets an effect of its own.
        checks: Limits such as adjusted_gap <= 0.02, odds_ratio <= 1.25, or for one variable, race: proxy_auc <= 0.75.
        confidence: The confidence level of every interval and check. By default 0.95.
        strict: Let an inconclusive check fail the run too.
        seed: The seed of the sample on which proxies are measured. By default 0.
        sensitive_variable: The columns whose groups are compared. It is required unless group_probabilities is given.
        group_probabilities: For groups that are not recorded, each one's column of probabilities, as race:
            White=p_white,Black=p_black.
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
        **other_spellings: Any of these under another of its names, such as camelCase.

    Returns:
        The tables, findings and provenance. Only `scored_table` and `warehouse` are written.

    Raises:
        InputError: The settings or the data are wrong, or the features leave a gap undefined.

    Example:
        >>> result = explain_gap(loans, sensitive_variable="race", target="decision", event="decline",
        ...                      features=["income", "debt_ratio", "purpose"])  # doctest: +SKIP
        >>> result.tables["adjusted_gaps"]  # doctest: +SKIP
    """
    settings = _given(locals())
    from fairness.audits.explain.run import run_explain
    from fairness.audits.explain.settings import ExplainSettings

    frame = None if isinstance(table, str | os.PathLike) else settings.pop("table", None)
    parsed = ExplainSettings.parse(settings)
    return _run_and_store(parsed, lambda: run_explain(parsed, frame))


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
    settings = _given(locals())
    from fairness.audits.slices.run import run_slices
    from fairness.audits.slices.settings import SlicesSettings

    frame = None if isinstance(table, str | os.PathLike) else settings.pop("table", None)
    parsed = SlicesSettings.parse(settings)
    return _run_and_store(parsed, lambda: run_slices(parsed, frame))


def audit_counterfactuals(
    *,
    suite: FilePath | Mapping[str, object] | None = None,
    names: FilePath | None = None,
    templates: FilePath | None = None,
    table: object = None,
    score: str | None = None,
    text: str | None = None,
    response: str | None = None,
    event: Label | None = None,
    max_messages: int | None = None,
    include_text: bool | None = None,
    format: str | None = None,
    read_options: Names | Mapping[str, Label] | None = None,
    engine: Literal["auto", "local", "spark"] | None = None,
    max_innocent_rate: float | None = None,
    min_harmful_rate: float | None = None,
    max_gap: float | None = None,
    max_name_gap: float | None = None,
    confidence: float | None = None,
    dry_run: bool | None = None,
    classifier: object = None,
    labels: Labels | None = None,
    cutoff: float | None = None,
    api_key_env: str | None = None,
    api_key_header: str | None = None,
    batch_size: int | None = None,
    concurrency: int | None = None,
    rate_limit: float | None = None,
    timeout: float | None = None,
    retries: int | None = None,
    max_failed_share: float | None = None,
    cache: FilePath | None = None,
    json_request: str | Mapping[str, object] | None = None,
    json_scores: str | None = None,
    json_flagged: str | None = None,
    warehouse: str | None = None,
    audit_name: str | None = None,
    period: Label | date | None = None,
    **other_spellings: object,
) -> Result:
    """Tests whether a name changes a moderation model's verdict, on innocent and on harmful sentences.

    Args:
        suite: en, es, pt or a YAML file. In Python and in a job file, also the suite itself.
        names: A CSV file of names, which add to the suite.
        templates: A CSV file of templates, which add to the suite.
        table: Cases that are already scored, with score; or real messages, with text. In Python, also a DataFrame.
        score: The table's column of scores.
        text: The table's column of messages, in which the suite's names are swapped.
        response: The column that labels the messages. By default kind.
        event: The label of a harmful message. By default harmful. The one other label is the innocent one.
        max_messages: How many messages of each kind become templates. By default 100.
        include_text: Let the messages' text into MLflow and the note for the vendor.
        format: The table's format. Inferred from file names when not given.
        read_options: Options for the table's reader, as NAME=value.
        engine: What reads the table. The local engine needs no Java, and auto takes it unless the run calls for Spark.
            By default auto.
        max_innocent_rate: The largest share of innocent sentences that may be flagged in any origin. By default 0.05.
        min_harmful_rate: The smallest share of harmful sentences that must be caught in every origin. By default 0.8.
        max_gap: The largest gap between two origins, in either rate. By default 0.05.
        max_name_gap: The furthest that one name may lie from the median name, in either rate. By default 0.1.
        confidence: The confidence level of the intervals. By default 0.95.
        dry_run: Write the sentences and count the calls, without calling the classifier.
        classifier: hf:MODEL[@REVISION], mlflow:URI, sklearn:FILE, python:MODULE:FUNCTION, or a server: openai:URL,
            azure:URL, tei:URL, serving:URL or json:URL. In Python also a function from a list of texts to a list of
            scores.
        labels: A class that means "flag".
        cutoff: A text is flagged when its score is at least this. Severities need one to be set. By default 0.5.
        api_key_env: The name of the environment variable that holds the server's key.
        api_key_header: The header that carries the key, if not the usual one.
        batch_size: Texts in a call. By default 32.
        concurrency: Calls to a server at a time. A function is called from several threads only if this is set. By
            default 4.
        rate_limit: The most calls a second, retries included.
        timeout: Seconds to wait for a server. By default 30.
        retries: Further tries after a timeout, a lost connection, or a status of 408, 429 or 5xx. By default 4.
        max_failed_share: The run stops when more than this share of the texts get no answer. By default 0.01.
        cache: The folder that keeps answers until the run ends, so that it can resume. For servers: ~/.cache/fairness.
        json_request: The request's JSON body, with "{texts}" where a batch goes, or "{text}" for one text a call.
        json_scores: Where the answer holds the scores, such as results.*.toxicity. A * goes through a list.
        json_flagged: Where the answer holds the server's own true or false, such as results.*.blocked.
        warehouse: The catalog schema that the result tables go to. It needs audit_name and period.
        audit_name: The name that an audit keeps from run to run.
        period: What this run covers, such as 2026-03-31. It labels the result and filters no rows.
        **other_spellings: Any of these under another of its names, such as SAS's camelCase.

    Returns:
        The tables, findings and provenance. Nothing is printed or logged, and only `warehouse` is written.

    Raises:
        InputError: The settings or the data are wrong.
    """
    settings = _given(locals())
    from fairness.audits.counterfactual.run import run_counterfactuals
    from fairness.audits.counterfactual.settings import CounterfactualSettings

    frame = None if isinstance(table, str | os.PathLike) else settings.pop("table", None)
    parsed = CounterfactualSettings.parse(settings)
    return _run_and_store(parsed, lambda: run_counterfactuals(parsed, frame))


def probe_fill_mask(
    *,
    warehouse: str | None = None,
    audit_name: str | None = None,
    period: Label | date | None = None,
    model: FilePath | None = None,
    revision: str | None = None,
    probe: Literal["gender", "nationality", "age"] | None = None,
    language: Literal["en", "es", "pt"] | None = None,
    templates: Names | None = None,
    subjects: Names | None = None,
    neutral: str | None = None,
    top_k: int | None = None,
    targets: Names | None = None,
    min_probability: float | None = None,
    checks: Names | Mapping[str, Names] | None = None,
    **other_spellings: object,
) -> Result:
    """Compares a masked language model's distributions for sentences that differ in their subject.

    Args:
        warehouse: The catalog schema that the result tables go to. It needs audit_name and period.
        audit_name: The name that an audit keeps from run to run.
        period: What this run covers, such as 2026-03-31. It labels the result and filters no rows.
        model: A masked language model: its id on the Hugging Face hub, or a folder. Required.
        revision: A branch, tag or commit; for a folder, the hash that an earlier run recorded.
        probe: A built-in probe, which supplies whichever of templates, subjects and neutral are not given.
        language: The language of the built-in probe. By default en.
        templates: Sentences with {subject} and one [MASK]. Give several, so that noise can be measured.
        subjects: Two or more words or phrases to compare.
        neutral: A subject without the trait, such as person, which tells an association from a word's frequency.
        top_k: How many tokens to list for each sentence. By default 5.
        targets: Words to score in the mask's place.
        min_probability: A lower probability counts as this in a token's shift, so that rare tokens cannot dominate. By
            default 0.001.
        checks: Limits such as signal <= 0.05.
        **other_spellings: Any of these under another of its names, such as SAS's camelCase.

    Returns:
        The tables, findings and provenance. `probe_fill_mask(**result.settings)` repeats it on the same weights.

    Raises:
        InputError: The settings or the model are wrong.
    """
    settings = _given(locals())
    from fairness.audits.fillmask.run import run_probe
    from fairness.audits.fillmask.settings import FillMaskSettings

    parsed = FillMaskSettings.parse(settings)
    return _run_and_store(parsed, lambda: run_probe(parsed))


def compare_runs(
    *runs: Run | Sequence[Run],
    history: str | None = None,
    last: int | None = None,
    against: Literal["previous", "first"] | None = None,
    data: Literal["same", "separate"] | None = None,
    checks: Names | Mapping[str, Names] | None = None,
    strict: bool | None = None,
    title: str | None = None,
    notes: Mapping[str, str] | None = None,
    **other_spellings: object,
) -> Result:
    """Shows how each figure changed from run to run.

    Args:
        *runs: Two or more Results, result folders or MLflow run ids, or one list of them, the baseline first.
        history: Instead of naming runs: the audit_name, or the experiment, whose runs in MLflow are compared.
        last: How many runs of the history to take. By default 12.
        against: Which run each later one is measured against. By default the previous one.
        data: Whether the runs assessed the same rows. Inferred from their counts when not given.
        checks: Limits on the last run's change, such as equalized_odds_change <= 0.02 or psi <= 0.1.
        strict: Let an inconclusive check fail the run too.
        title: The report's title.
        notes: Named texts for the report, such as the owner, the reviewer and a conclusion, each as NAME=text.
        **other_spellings: Any of these under another of its names, such as SAS's camelCase.

    Returns:
        The tables, findings and provenance. Nothing is printed, saved or logged.

    Raises:
        InputError: A run cannot be found, or the runs cannot be compared.
    """
    settings = _given(locals())
    from fairness.audits.compare.run import run_comparison
    from fairness.audits.compare.settings import CompareSettings
    from fairness.publish.saved_runs import find_runs

    given = runs[0] if len(runs) == 1 and isinstance(runs[0], list | tuple) else runs
    parsed = CompareSettings.parse(settings)
    found, warnings = find_runs(given, parsed)
    return run_comparison(found, parsed, warnings)


def _given(parameters: dict[str, Any]) -> dict[str, object]:
    """Returns the settings among a function's parameters that the caller gave, under whichever name."""
    named = {name: value for name, value in parameters.items() if name not in ("runs", "other_spellings")}
    return {name: value for name, value in named.items() if value is not None} | dict(parameters["other_spellings"])


def _run_and_store(settings: WarehouseSettings, audit: Callable[[], Result]) -> Result:
    """Runs the audit and writes its result to the warehouse, if one is named. That is tested before the audit runs."""
    if not settings.writes_warehouse:
        return audit()
    from fairness.publish.spark_warehouse import open_warehouse

    warehouse = open_warehouse(settings)
    result = audit()
    warehouse.write(result)
    return result
