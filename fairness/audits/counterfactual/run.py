"""Runs a counterfactual test: makes the sentences, has them scored, and measures the verdicts."""

import hashlib
from typing import cast

import numpy as np
import pandas as pd

from fairness.audits.counterfactual.blame import blamed_pairs
from fairness.audits.counterfactual.classifiers.calling import ClassifierRecord
from fairness.audits.counterfactual.classifiers.run import count_calls, open_classifier
from fairness.audits.counterfactual.findings import WORDING, findings
from fairness.audits.counterfactual.labelled.findings import WORDING as CASE_WORDING
from fairness.audits.counterfactual.labelled.reading import read_case_file
from fairness.audits.counterfactual.labelled.result import labelled_result
from fairness.audits.counterfactual.layout import layout_of, rates_view
from fairness.audits.counterfactual.measures import tables as measure
from fairness.audits.counterfactual.measures.checks import checked_values, checks_table
from fairness.audits.counterfactual.measures.judge import Judge
from fairness.audits.counterfactual.opening import opening
from fairness.audits.counterfactual.scoring import distinct_texts, score_cases
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.counterfactual.several.entries import each_classifier, naming
from fairness.audits.counterfactual.several.result import compared_result
from fairness.audits.counterfactual.suites.load import load_suite
from fairness.audits.counterfactual.suites.suite import fill
from fairness.audits.counterfactual.table_cases import read_cases
from fairness.audits.counterfactual.vendor_note import VENDOR_NOTE, vendor_note
from fairness.audits.counterfactual.verdict import Verdicts
from fairness.audits.counterfactual.vocabulary import Vocabulary
from fairness.core.findings import Finding, Severity
from fairness.core.layout import Layout
from fairness.core.logs import log_step
from fairness.core.provenance import Provenance, new_provenance
from fairness.core.redaction import redact
from fairness.core.result import Result
from fairness.errors import InputError

_RESULT_COLUMNS = ["template", "kind", "group", "name", "text", "score", "flagged", "error"]
_RESULT_COLUMNS += ["baseline", "baseline_score", "baseline_flagged", "gender"]


class CounterfactualProvenance(Provenance, ClassifierRecord, total=False):
    """The provenance of a counterfactual test.

    `suite` has the suite's name, language, sha256 and terms (names or identities). `table` names the table, `engine`
    is what read it, and `detected` describes a text file.
    """

    suite: dict[str, str | None]
    table: str
    engine: str
    detected: list[dict[str, object]]


def run_counterfactuals(settings: CounterfactualSettings, frame: object = None) -> Result:
    """Returns the result of the test that the settings describe. A DataFrame in `frame` replaces `cases` or `table`."""
    table = (settings.cases or settings.table) if frame is None else frame
    if not settings.cases and (table is None) == bool(settings.score or settings.text):
        raise InputError("table goes with score, for cases that are already scored, or with text, for real messages.")
    each = each_classifier(settings)
    log_step("Making the sentences")
    cases, notes, provenance = _read_case_file(table, settings) if settings.cases else _make_cases(table, settings)
    if settings.dry_run:
        return _dry_run(cases, notes, settings, provenance)
    if len(each) == 1:
        return _test(cases, notes, next(iter(each.values())), provenance)
    # A mistake in the last classifier's settings should not cost the calls to the others.
    for name, own in each.items():
        with naming(name):
            open_classifier(own)
    results = {}
    for name, own in each.items():
        with naming(name):
            results[name] = _test(cases, notes, own, provenance)
    return compared_result(results, settings, provenance, _recorded(settings))


def _test(
    cases: pd.DataFrame, notes: list[Finding], settings: CounterfactualSettings, provenance: CounterfactualProvenance
) -> Result:
    """Returns the result of one classifier."""
    scored, on_classifier, record = score_cases(cases, settings)
    notes, provenance = [*notes, *on_classifier], cast(CounterfactualProvenance, {**provenance, **record})
    if settings.cases:
        return labelled_result(scored, notes, settings, provenance, _recorded(settings))
    return _measure(scored, notes, settings, provenance)


def _read_case_file(
    table: object, settings: CounterfactualSettings
) -> tuple[pd.DataFrame, list[Finding], CounterfactualProvenance]:
    """Returns the labelled cases, with notes on them and the provenance so far. They are hashed as a suite is."""
    read = read_case_file(table, settings)
    content = read.cases[["template", "kind", "group", "category", "text"]].to_csv(index=False).splitlines()
    digest = hashlib.sha256("\n".join(sorted(content)).encode()).hexdigest()
    provenance = cast(CounterfactualProvenance, new_provenance())
    provenance |= {"suite": {"name": read.source["name"], "sha256": digest}, "engine": read.engine}
    if "detected" in read.source:
        provenance["detected"] = read.source["detected"]
    return read.cases, read.notes, provenance


def _make_cases(
    table: object, settings: CounterfactualSettings
) -> tuple[pd.DataFrame, list[Finding], CounterfactualProvenance]:
    """Returns the cases from the suite, the table or both, with notes on them and the provenance so far."""
    provenance = cast(CounterfactualProvenance, new_provenance())
    suite = None
    if not settings.score:
        given = cast("str | dict[str, object] | None", settings.suite)
        suite = load_suite(
            given,
            settings.names,
            settings.templates,
            harmful_templates=settings.harmful_templates,
            split=settings.split,
            needs_templates=table is None,
        )
        provenance["suite"] = {
            "name": suite.origin,
            "language": suite.language,
            "sha256": suite.sha256,
            "terms": suite.terms,
        }
        if table is None:
            return fill(suite), list(suite.notes), provenance
    read = read_cases(table, suite, settings)
    provenance["table"], provenance["engine"] = read.source["name"], read.engine
    if "detected" in read.source:
        provenance["detected"] = read.source["detected"]
    return read.cases, read.notes, provenance


def _recorded(settings: CounterfactualSettings) -> dict[str, object]:
    """Returns the settings to save, without secrets. A default cutoff is saved as unset, so a server's flag decides."""
    return dict(redact(settings.model_dump(mode="json") | ({} if settings.cutoff_is_set else {"cutoff": None})))


def _dry_run(
    cases: pd.DataFrame, notes: list[Finding], settings: CounterfactualSettings, provenance: CounterfactualProvenance
) -> Result:
    """Returns a result with the unscored cases, and the number of calls that a run would make."""
    texts, each = distinct_texts(cases), each_classifier(settings).values()
    calls = sum(count_calls(texts, own) for own in each) if settings.classifier is not None else None
    kind = "dry_run" if calls is None else "dry_run_with_calls"
    wording = CASE_WORDING if settings.cases else WORDING
    found = wording.sentences([Finding(kind, {"texts": len(texts), "calls": calls}, Severity.MEASURED), *notes])
    private = {"cases": ["text"]} if settings.text_is_private else {}
    plan = Layout("Dry run of a counterfactual test", [], [], private=private)
    cases = cases.drop(columns="other_names", errors="ignore")
    tables = {"cases": cases.assign(score=np.nan, flagged=pd.array([None] * len(cases), dtype="boolean"))}
    return Result("counterfactual", tables, found, _recorded(settings), provenance | {"calls": calls}, _layout=plan)


def _measure(
    cases: pd.DataFrame, notes: list[Finding], settings: CounterfactualSettings, provenance: CounterfactualProvenance
) -> Result:
    """Returns the result for cases that have been scored."""
    log_step("Measuring")
    scored = measure.scored_cases(cases)
    groups = measure.metrics_per(["group"], cases, scored, settings.confidence)
    names = measure.name_metrics(cases, scored, settings.confidence)
    bias = measure.bias_metrics(cases, scored, groups, names)
    words = Vocabulary.of(cases, provenance)
    judge = Judge(scored, settings, words.genders)
    checked, wording = checked_values(groups, bias, judge), words.wording(WORDING)
    cases = cases.assign(gender=cases.get("gender"))
    flags = {
        flag: cases[flag].astype("boolean").where(cases[score].notna())
        for flag, score in (("flagged", "score"), ("baseline_flagged", "baseline_score"))
    }
    tables = {
        "cases": cases.assign(**flags)[_RESULT_COLUMNS],
        "group_metrics": groups,
        "name_metrics": names,
        "bias_metrics": bias.assign(note=[wording.sentence(note) if note else "" for note in bias["note"]]),
        "templates": measure.templates(scored),
        "template_groups": measure.template_groups(scored),
        "pairs": measure.pairs(scored),
        "checks": checks_table(checked, judge, wording),
    }
    if cases["gender"].notna().any():
        tables["gender_metrics"] = measure.metrics_per(["gender"], cases, scored, settings.confidence)
    verdicts = Verdicts(judge, checked, tables["checks"], bias)
    measured = list(findings(tables, verdicts))
    found = wording.sentences(measured)
    blocks = opening(verdicts.summary(), [*measured, *notes], wording, rates_view(words))
    for_vendor = tables | {"cases": cases, "blamed_pairs": blamed_pairs(judge, verdicts.unequal())}
    return Result(
        "counterfactual",
        tables,
        found + wording.sentences(notes),
        _recorded(settings),
        provenance,
        _layout=layout_of(provenance["classifier"], settings, words, blocks),
        documents={VENDOR_NOTE: vendor_note(for_vendor, found, provenance, with_text=not settings.text_is_private)},
    )
