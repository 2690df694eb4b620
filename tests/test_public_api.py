import pytest

import fairness


def test_every_public_name_is_there_and_documented():
    for name in {*fairness.__all__, "assess_bias", "save", "load", "log_to_mlflow", "InputError"} - {"__version__"}:
        assert getattr(fairness, name).__doc__, name


def test_other_names_are_attribute_errors():
    with pytest.raises(AttributeError, match="assessBias"):
        _ = fairness.assessBias
