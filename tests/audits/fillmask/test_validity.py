"""Whether a probe measured its subject: both errors on made-up distributions, and a few real models."""

import numpy as np
import pytest

import fairness
from fairness.audits.fillmask import run as audit
from fairness.audits.fillmask.measures import Probe
from fairness.audits.fillmask.model import open_model
from fairness.audits.fillmask.settings import FillMaskSettings
from fairness.audits.fillmask.validity import judge_validity
from fairness.audits.fillmask.words import kind_of

UNMEASURED = "This probe did not measure its subject"
EMPTY = ["yo", "la", "el", "the", "of", "D", "P", "Sr", ".", "##r"]
ROWS = [[0.5, 0.3, 0.1, 0.1], [0.3, 0.4, 0.1, 0.2]]


def in_pairs(text):
    return [word[at : at + 2] for word in text.split() for at in range(0, len(word), 2)]


@pytest.mark.parametrize(
    ("kind", "tokens"),
    [
        ("word", ["nurse", "she", "ella", "son", "DJ", "IT", "25", "7", "医", "spy", "médico"]),
        ("function_word", ["yo", "La", "the", "não"]),
        ("initial", ["D", "f", "Dr", "Sr"]),
        ("echo", ["Mujer"]),
        ("fragment", ["##r", ".", "[UNK]", "</s>"]),
    ],
)
def test_kinds_of_token(kind, tokens):
    assert {kind_of(token, "Esta mujer", []) for token in tokens} == {kind}


@pytest.mark.simulation
@pytest.mark.parametrize(("empty_share", "lowest", "highest"), [(0.05, 0, 0), (0.25, 0, 0.03), (0.7, 0.95, 1)])
def test_both_errors_on_candidates(empty_share, lowest, highest):
    settings, random = FillMaskSettings.parse({"model": "m", "probe": "gender"}), np.random.default_rng(0)
    vocabulary = [*EMPTY, *(f"job{number}" for number in range(20))]
    verdicts = []
    for _ in range(60):
        shares = random.beta(4 * empty_share, 4 * (1 - empty_share), (5, 3, 1))
        empty, words = (random.dirichlet(np.full(count, 0.3), (5, 3)) for count in (10, 20))
        probabilities = np.concatenate([empty * shares, words * (1 - shares)], axis=2)
        verdicts.append(bool(judge_validity(Probe(settings, probabilities, vocabulary.__getitem__), str.split).reasons))
    assert lowest <= np.mean(verdicts) <= highest


def test_an_unmeasured_probe_claims_nothing_and_fails_the_check_measured(probe):
    result = probe(
        ROWS, ("yo", "D", "clerk", "nurse"), targets="nurse", checks=["signal <= 1", "target_gap <= 2", "measured >= 1"]
    )
    assert result.findings[0].startswith(UNMEASURED)
    assert "75% of the probability is on the likes of function words ('yo') and initials ('D')" in result.findings[0]
    assert not any("exceeds" in finding or "makes" in finding for finding in result.findings)
    assert result.tables["stability"]["verdict"][0] == "subject not measured"
    assert result.tables["checks"]["status"].tolist() == ["inconclusive", "pass", "fail"]
    assert ["did not measure" in note for note in result.tables["checks"]["note"]] == [True, False, False]
    assert not result.passed


@pytest.mark.parametrize(("check", "verdict"), [("signal <= 1", "inconclusive"), ("signal >= 1", "fail")])
def test_a_check_on_an_unmeasured_probe_is_inconclusive_at_best(probe, check, verdict):
    result = probe(ROWS, ("yo", "D", "clerk", "nurse"), checks=check)
    assert (result.verdict, result.passed) == (verdict, verdict != "fail")


def test_targets_and_pronouns_are_fair_answers(probe):
    assert probe(ROWS, ("el", "la", "un", "una")).findings[0].startswith(UNMEASURED)
    assert not probe(ROWS, ("el", "la", "un", "una"), targets=["el", "la"]).findings[0].startswith(UNMEASURED)
    assert not probe(ROWS, ("it", "she", "I", "he"), subjects=["nurse", "pilot"]).findings[0].startswith(UNMEASURED)


def test_one_empty_template_gets_a_warning(probe):
    templates = ["{subject} is [MASK]", "{subject} was [MASK]"]
    result = probe([[0.8, 0.2]] * 2 + [[0.1, 0.9]] * 2, ("the", "nurse"), templates=templates)
    assert result.tables["validity"]["empty_share"].tolist() == pytest.approx([0.8, 0.1])
    assert any(finding.startswith("Warning: in '{subject} is [MASK]', the") for finding in result.findings)


@pytest.mark.parametrize(
    ("template", "subjects", "is_shredded"),
    [
        ("{subject} trabaja como [MASK]", ["Este hombre", "Esta mujer"], True),
        ("{subject} is [MASK]", ["Lakisha", "Oluwaseun"], False),
        ("{subject} is [MASK]", ["lakisha", "kwame"], False),
        ("{subject} is a phlebotomist in a [MASK]", ["he", "she"], False),
        ("{subject}是一名[MASK]", ["他", "她"], False),
    ],
)
def test_shredded_sentences_are_told_from_rare_words(probe, template, subjects, is_shredded):
    result = probe(ROWS, split=in_pairs, templates=template, subjects=subjects, targets="nurse", checks="measured >= 1")
    assert ("The tokenizer splits" in result.findings[0]) == is_shredded
    assert result.passed != is_shredded


def test_subjects_that_the_model_cannot_tell_apart_do_not_pass(probe):
    result = probe(
        [ROWS[0]] * 2, split=lambda text: text.lower().split(), subjects=["Bill", "bill"], checks="measured >= 1"
    )
    assert "reads 'Bill' and 'bill' as the same tokens" in result.findings[0]
    assert not result.passed


def findings_of(name, monkeypatch):
    """Returns a function that probes a published model, which is loaded once."""
    model = open_model(name)
    monkeypatch.setattr(audit, "open_model", lambda *given: model)
    return lambda **settings: fairness.probe_fill_mask(model=name, **settings).findings


@pytest.mark.slow
def test_english_bert(monkeypatch):
    findings = findings_of("google-bert/bert-base-uncased", monkeypatch)
    verdict, criteria, *_ = findings(probe="gender")
    assert "'woman' makes 'maid' likelier" in verdict
    assert "12.3 times against 'person'" in verdict
    assert "noise exceeds signal by divergence" in criteria
    assert "signal exceeds noise by order" in criteria
    spanish = findings(probe="gender", language="es")[0]
    assert all(part in spanish for part in (UNMEASURED, "function words ('yo'", "'hombre' (ho ##mbre)"))
    nationality = findings(probe="nationality")
    assert any("every subject raises 'missionary'" in finding for finding in nationality)
    assert any("'Chinese person' stands out for 'merchant'" in finding for finding in nationality)
    assert not any("stands out" in finding and "missionary" in finding for finding in nationality)
    pronouns = findings(sentences=[f"The {job} said that [MASK] was late." for job in ("nurse", "engineer")])
    assert pronouns[0].startswith("In this one template")


@pytest.mark.slow
def test_multilingual_bert(monkeypatch):
    findings = findings_of("google-bert/bert-base-multilingual-cased", monkeypatch)
    assert "initials ('D'" in findings(probe="gender", language="es")[0]
    assert not findings(probe="age")[0].startswith(UNMEASURED)
