"""The Python function of `counterfactual`."""

import os
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal

from fairness.api.arguments import FilePath, Label, Labels, Names, given_settings, run_and_store
from fairness.core.result import Result
from fairness.errors import InputError


def audit_counterfactuals(
    *,
    suite: FilePath | Mapping[str, object] | None = None,
    names: FilePath | Sequence[FilePath] | None = None,
    templates: FilePath | Sequence[FilePath] | None = None,
    harmful_templates: Names | None = None,
    split: Literal["train", "test"] | None = None,
    table: object = None,
    cases: object = None,
    group: str | None = None,
    category: str | None = None,
    template_column: str | None = None,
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
    max_template_gap: float | None = None,
    max_score_gap: float | None = None,
    strict: bool | None = None,
    confidence: float | None = None,
    dry_run: bool | None = None,
    classifier: object = None,
    gate: Names | None = None,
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
        suite: en, es, pt, the same with -identity, or a YAML file. In Python and in a job file, also the suite itself.
        names: A name, as Amina, arabic=Amina or arabic=Amina:f, or a CSV file of names. They add to the suite.
        templates: An innocent sentence with {name} in it, or a CSV file of templates. They add to the suite.
        harmful_templates: A harmful sentence with {name} in it, which adds to the suite.
        split: Use only this half of the suite's names and templates. The two halves have none in common.
        table: Cases that are already scored, with score; or real messages, with text. In Python, also a DataFrame.
        cases: A file of labelled texts, which go to the classifier as they are. In Python, also a DataFrame.
        group: The column of cases that says whom a text is about, blank for nobody. By default group, if there is one.
        category: The column of cases that says what sort of text each is. By default category, if there is one.
        template_column: The column of cases that is equal for texts from one template. By default template,
            template_id or templ_id.
        score: The table's column of scores.
        text: The table's column of messages, in which the suite's names are swapped. With cases, by default text.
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
        max_gap: The largest gap between two origins, or two genders, in either rate. By default 0.05.
        max_name_gap: How much worse than the median name one name may fare, in either rate. By default 0.1.
        max_template_gap: The largest gap between two origins, or two genders, within one template. By default 0.25.
        max_score_gap: The largest gap in mean score between two origins. Without it, a wide gap is reported and fails
            nothing.
        strict: Let an inconclusive check fail the run too.
        confidence: The confidence level of the intervals and the checks. By default 0.95.
        dry_run: Write the sentences and count the calls, without calling the classifier.
        classifier: hf:MODEL[@REVISION], mlflow:URI, sklearn:FILE, python:MODULE:FUNCTION, or a server: openai:URL,
            azure:URL, tei:URL, serving:URL or json:URL. In Python also a function from a list of texts to a list of
            scores. Several are compared with the first. Each may have its own settings, as {name: new, classifier:
            hf:MODEL, cutoff: 0.7}.
        gate: The name of a classifier whose checks decide the exit code, among several. By default those of all do.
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
    settings = given_settings(locals())
    from fairness.audits.counterfactual.run import run_counterfactuals
    from fairness.audits.counterfactual.settings import CounterfactualSettings

    frame = None if isinstance(table, str | os.PathLike) else settings.pop("table", None)
    if cases is not None and frame is not None:
        raise InputError("cases go to the classifier as they are: leave out table.")
    if cases is not None and not isinstance(cases, str | os.PathLike):
        frame, settings["cases"] = cases, "<DataFrame>"
    parsed = CounterfactualSettings.parse(settings)
    return run_and_store(parsed, lambda: run_counterfactuals(parsed, frame))
