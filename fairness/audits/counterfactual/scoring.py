"""Has one classifier score the cases, each distinct text once."""

from functools import partial

import pandas as pd

from fairness.audits.counterfactual.classifiers.calling import Caller, ClassifierRecord, call_in_threads
from fairness.audits.counterfactual.classifiers.run import classify
from fairness.audits.counterfactual.findings import without_errors
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.core.findings import Finding
from fairness.core.redaction import redact
from fairness.storage.spark_submit import is_submitted


def distinct_texts(cases: pd.DataFrame) -> list[str]:
    """Returns every baseline and sentence once."""
    return list(dict.fromkeys([*cases["baseline"].dropna(), *cases["text"]]))


def score_cases(
    cases: pd.DataFrame, settings: CounterfactualSettings
) -> tuple[pd.DataFrame, list[Finding], ClassifierRecord]:
    """Returns the cases with their scores and flags, notes on the classifier, and its provenance."""
    if settings.score:
        return cases, [], {"classifier": settings.score, "rule": f"flagged at a score of {settings.cutoff:g} or more"}
    texts = distinct_texts(cases)
    verdicts = classify(texts, settings, _caller())
    found = pd.DataFrame({"score": verdicts.score, "flagged": verdicts.flagged, "error": verdicts.errors}, texts)
    scored = cases.join(found, on="text").assign(
        baseline_score=cases["baseline"].map(found["score"]).astype(float),
        baseline_flagged=cases["baseline"].isin(found.index[found["flagged"]]),
    )
    notes = without_errors(verdicts.notes) if settings.text_is_private else verdicts.notes
    return scored, list(notes), redact(verdicts.provenance)


def _caller() -> Caller:
    """Returns what calls the classifier: the executors under spark-submit, and otherwise threads of this process."""
    if not is_submitted():
        return call_in_threads
    from fairness.audits.counterfactual.classifiers.spark_executors import call_on_executors
    from fairness.engines.spark.session import spark_session

    return partial(call_on_executors, spark_session())
