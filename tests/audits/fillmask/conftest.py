from types import SimpleNamespace

import numpy as np
import pytest

import fairness
from fairness.audits.fillmask import run as audit


@pytest.fixture
def probe(monkeypatch):
    """Runs a probe on a model that gives these distributions, in the order of templates and then arms."""

    def run(rows, vocabulary=("nurse", "pilot", "clerk", "judge"), split=str.split, **settings):
        model = SimpleNamespace(
            provenance={"model": "made/up", "revision": "abc", "transformers_version": "1.2.3"},
            token=vocabulary.__getitem__,
            split=split,
            predict=lambda sentences: SimpleNamespace(
                probabilities=np.array(rows),
                token_counts=[len(sentence.split()) for sentence in sentences],
                has_unknown=["?" in sentence for sentence in sentences],
            ),
            score_targets=lambda sentences, predicted, targets: (
                predicted.probabilities[:, [vocabulary.index(target) for target in targets]],
                np.ones((len(sentences), len(targets)), int),
            ),
        )
        monkeypatch.setattr(audit, "open_model", lambda name, revision: model)
        arms = {} if "sentences" in settings else {"templates": "{subject} is [MASK]", "subjects": ["he", "she"]}
        return fairness.probe_fill_mask(**{"model": "m", **arms, **settings})

    return run
