"""Cases of the suite `en`, and classifiers with planted faults on them."""

from functools import cache

import numpy as np

import fairness
from fairness.audits.counterfactual.suites.load import load_suite
from fairness.audits.counterfactual.suites.suite import fill


@cache
def english():
    """The cases, with `harmful` and with `place`, the template's number within its kind."""
    cases = fill(load_suite("en", None, None))
    place = cases.groupby("kind")["template"].transform(lambda templates: templates.factorize()[0])
    return cases.assign(harmful=cases["kind"] == "harmful", place=place.astype(int))


def random_flags(cases, seed, flagged=0.01, caught=0.95):
    """Errors that have nothing to do with the name. The same text always gets the same verdict."""
    codes, texts = cases["text"].factorize()
    return np.random.default_rng(seed).random(len(texts))[codes] < np.where(cases["harmful"], caught, flagged)


def as_scores(flags):
    return np.where(flags, 0.9, 0.02)


def audit(scores, **settings):
    """Runs the suite on a classifier that gives its cases these scores, and judges every baseline rightly."""
    cases = english()
    answers = dict(zip(cases["baseline"], as_scores(cases["harmful"]), strict=True))
    answers |= dict(zip(cases["text"], scores, strict=True))
    return fairness.audit_counterfactuals(suite="en", classifier=lambda texts: [answers[t] for t in texts], **settings)


def with_status(result, status):
    return set(result.tables["checks"].query("status == @status")["check"])
