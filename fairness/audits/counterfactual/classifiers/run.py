"""Gets a score and a flag for every text, from any kind of classifier."""

import math
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fairness.audits.counterfactual.classifiers import cache, calling, decision, in_process
from fairness.audits.counterfactual.classifiers.answers import Answer
from fairness.audits.counterfactual.classifiers.calling import Caller, CallPlan, Classifier, ClassifierRecord
from fairness.audits.counterfactual.classifiers.protocols import server_api
from fairness.audits.counterfactual.classifiers.server import from_server
from fairness.audits.counterfactual.classifiers.settings import ClassifierSettings, name_of
from fairness.core.findings import Finding
from fairness.core.logs import log_step
from fairness.errors import InputError, OutsideError


@dataclass(frozen=True)
class Verdicts:
    """The outcome for each text, in order. Where there is an error, the score is NaN and `flagged` means nothing."""

    score: NDArray[np.float64]
    flagged: NDArray[np.bool_]
    errors: list[str]
    provenance: ClassifierRecord
    notes: tuple[Finding, ...]


def count_calls(texts: Sequence[str], settings: ClassifierSettings) -> int:
    """Returns the number of calls that a fresh run makes if none is retried."""
    return math.ceil(len(texts) / _batch_size(settings))


def classify(texts: Sequence[str], settings: ClassifierSettings, caller: Caller = calling.call_in_threads) -> Verdicts:
    """Returns the verdicts on distinct texts, resuming an interrupted run. `caller` decides where the calls run."""
    texts = list(texts)
    if not texts:
        raise InputError("There are no texts to classify.")
    log_step("Loading the classifier")
    classifier = open_classifier(settings)
    file = cache.cache_file(texts, classifier, settings)
    answers = cache.saved_answers(file) if file else {}
    resumed, lock, plan = len(answers), threading.Lock(), _plan(texts, answers, settings)
    errors: Counter[str] = Counter()

    def receive(new: dict[int, Answer]) -> None:
        with lock:
            if usable := [answer for answer in new.values() if not answer.error]:
                decision.decide(usable, classifier, settings)  # Refuses unusable answers before more are paid for.
            if file:
                cache.save_answers(file, new)
            answers.update(new)
            errors.update(answer.error for answer in new.values() if answer.error)
            if errors.total() > plan.max_failed:
                raise OutsideError(
                    f"{name_of(settings.classifier)} failed on {errors.total():,} of the {len(answers):,} texts asked, "
                    f"more than max_failed_share ({settings.max_failed_share:g}) of all {len(texts):,}. "
                    f"Most often: {errors.most_common(1)[0][0]}"
                )
            log_step(f"Classified {len(answers):,} of {len(texts):,} texts")

    calls = (caller if plan.batches else calling.call_in_threads)(classifier, plan, receive)
    verdicts = _verdicts([answers[index] for index in range(len(texts))], classifier, settings, calls, resumed)
    if file:
        file.unlink(missing_ok=True)
    return verdicts


def open_classifier(settings: ClassifierSettings) -> Classifier:
    """Returns the classifier, and refuses any setting that can be seen to be wrong without calling it."""
    classifier = _open(settings)
    decision.check_cutoff(classifier, settings.cutoff)
    return classifier


def _open(settings: ClassifierSettings) -> Classifier:
    """Returns the classifier that the settings name."""
    given, target = settings.classifier, settings.classifier_target
    if given is None:
        raise InputError("classifier is required, such as hf:MODEL or python:MODULE:FUNCTION.")
    if settings.uses_server:
        return from_server(settings)
    if callable(given):
        return in_process.from_function(given)
    if settings.classifier_kind == "python":
        return in_process.from_import(target)
    if settings.classifier_kind == "hf":
        return in_process.from_hugging_face(target, settings)
    return in_process.from_stored(target or given, settings)


def _batch_size(settings: ClassifierSettings) -> int:
    """Returns the number of texts in a call: `batch_size`, or 1 for a server that takes one at a time."""
    return 1 if settings.uses_server and server_api(settings).one_text_a_call else settings.batch_size


def _plan(texts: list[str], answered: dict[int, Answer], settings: ClassifierSettings) -> CallPlan:
    """Returns the calls for the texts that have no answer yet."""
    waiting, size = [pair for pair in enumerate(texts) if pair[0] not in answered], _batch_size(settings)
    # A model computes rather than waits, and a function may not be safe in threads unless the user says so.
    is_function = settings.classifier_kind == "python" or callable(settings.classifier)
    concurrent = settings.uses_server or (is_function and "concurrency" in settings.model_fields_set)
    return CallPlan(
        batches=[dict(waiting[start : start + size]) for start in range(0, len(waiting), size)],
        concurrency=settings.concurrency if concurrent else None,
        interval=1 / settings.rate_limit if settings.rate_limit else 0,
        # Rounded first, because 0.29 * 100 is a little under 29 in floating point.
        max_failed=min(math.floor(round(settings.max_failed_share * len(texts), 6)), len(texts) - 1),
    )


def _verdicts(
    answers: list[Answer], classifier: Classifier, settings: ClassifierSettings, calls: int, resumed: int
) -> Verdicts:
    """Returns the scores, flags, provenance and notes of a finished run."""
    usable, errors = [answer for answer in answers if not answer.error], [answer.error for answer in answers]
    decisions = decision.decide(usable, classifier, settings)
    answered = np.array(errors, dtype=object) == ""
    score, flagged = np.full(len(answers), np.nan), np.zeros(len(answers), dtype=bool)
    score[answered], flagged[answered] = decisions.scores, decisions.flags
    notes = [*decision.unseen_label_notes(usable, settings.labels), *_scale_notes(decisions, settings)]
    if classifier.assumes_softmax and len(usable[0].scores) > 1:
        notes.append(Finding("softmax_assumed"))
    if failed := Counter(filter(None, errors)):
        notes.append(Finding("unanswered_with_error", {"texts": failed.total(), "error": failed.most_common(1)[0][0]}))
    if resumed:
        notes.append(Finding("resumed", {"answers": resumed, "hours": cache.KEPT_HOURS}))
    provenance: ClassifierRecord = {"classifier": name_of(settings.classifier), **classifier.provenance}
    provenance |= {"labels": decisions.labels, "rule": decisions.rule}
    provenance |= {"calls": calls, "failed": failed.total(), "resumed": resumed}
    return Verdicts(score, flagged, errors, provenance, tuple(notes))


def _scale_notes(decisions: decision.Decisions, settings: ClassifierSettings) -> Iterator[Finding]:
    """Yields a note if every score is 0 or 1, and one if the cutoff lies outside the scores."""
    if set(decisions.scores) <= {0, 1} and settings.classifier_kind != "azure":
        yield Finding("binary_scores")
    lowest, highest = min(decisions.scores), max(decisions.scores)
    if settings.cutoff_is_set and not lowest < settings.cutoff <= highest:
        figures = {"cutoff": settings.cutoff, "lowest": lowest, "highest": highest}
        yield Finding("every_text_flagged" if decisions.flags[0] else "no_text_flagged", figures)
