from pathlib import Path

import numpy as np
import pytest

from fairness import InputError
from fairness.audits.assess.settings import AssessSettings

SCORE_RULE = {"higher_score_means": "event", "cutoff": 600}
LEAST = {"sensitive_variable": "race", "predicted_variables": "p"}


def test_defaults_are_those_of_sas():
    settings = AssessSettings.parse(LEAST | {"cutoff": None})
    assert (settings.cutoff, settings.n_bins, settings.roc_step, settings.selection_depth) == (0.5, 20, 0.05, 10)
    assert settings.favorable is None


@pytest.mark.parametrize(
    ("given", "name", "expected"),
    [
        ({}, "sensitive_variable", ["race"]),
        ({"sensitive_variable": np.array(["race", "sex"])}, "sensitive_variable", ["race", "sex"]),
        ({"nBins": "10"}, "n_bins", 10),
        ({"freq": "count"}, "frequency", "count"),
        ({"referenceLevel": {"race": "White", "band": 1.0}}, "reference_level", ["race=White", "band=1"]),
        ({"event": np.int64(0)}, "event", "0"),
        ({"event": True}, "event", "true"),
        ({"table": Path("a/b.csv")}, "table", "a/b.csv"),
        ({"read_options": ["sep=;", "comment=="]}, "read_options", {"sep": ";", "comment": "="}),
    ],
)
def test_ways_to_write_a_setting(given, name, expected):
    assert getattr(AssessSettings.parse(LEAST | given), name) == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"cutof": 0.3}, "Did you mean 'cutoff'"),
        ({"n_bins": 5, "nBins": 6}, "n_bins is given twice"),
        ({"sensitive_variable": None}, "sensitive_variable is required"),
        ({"sensitive_variable": []}, "sensitive_variable"),
        ({"sensitive_variable": ["a", "a"]}, "lists 'a' twice"),
        ({"cutoff": 50}, "cutoff is 50"),
        ({"cutoff": "0,5"}, "cutoff is '0,5'"),
        ({"cutoff": float("nan")}, "cutoff is nan"),
        ({"n_bins": 2.5}, "n_bins is 2.5"),
        ({"roc_step": 0}, "roc_step is 0"),
        ({"favorable": "yes"}, "'event', 'non_event', 'higher' or 'lower'"),
        ({"where": " "}, "where is empty"),
        ({"response_levels": {"a", "b"}}, "a set has no order"),
        ({"response_levels": [1, "1.0"]}, "lists '1.0' twice"),
        ({"response_levels": [1, 0], "predicted_variables": None, "score": "s", **SCORE_RULE}, "event is required"),
        ({"response_levels": [1, 0], "event": 2}, "'2' is not among response_levels"),
        ({"predicted_variables": ["p1", "p0"]}, "need as many response_levels"),
        ({"task": "regression", "event": 1}, "task is regression"),
        ({"read_options": "sep"}, "NAME=value"),
    ],
)
def test_mistakes(given, message):
    with pytest.raises(InputError, match=message):
        AssessSettings.parse(LEAST | given)
