import inspect
from typing import Literal, get_args, get_origin

import pytest

import fairness
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.compare.settings import CompareSettings
from fairness.audits.counterfactual.augment.settings import AugmentSettings
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.audits.explain.settings import ExplainSettings
from fairness.audits.fillmask.settings import FillMaskSettings
from fairness.audits.mitigate.settings import MitigateSettings
from fairness.audits.models.settings import CompareModelsSettings
from fairness.audits.slices.settings import SlicesSettings


def test_every_public_name_is_there_and_documented():
    for name in {*fairness.__all__, "assess_bias", "save", "load", "log_to_mlflow", "InputError"} - {"__version__"}:
        assert getattr(fairness, name).__doc__, name


def test_other_names_are_attribute_errors():
    with pytest.raises(AttributeError, match="assessBias"):
        _ = fairness.assessBias


MODELS = {
    "assess_bias": AssessSettings,
    "audit_counterfactuals": CounterfactualSettings,
    "augment_names": AugmentSettings,
    "probe_fill_mask": FillMaskSettings,
    "explain_gap": ExplainSettings,
    "find_slices": SlicesSettings,
    "mitigate_bias": MitigateSettings,
    "compare_models": CompareModelsSettings,
    "compare_runs": CompareSettings,
}


@pytest.mark.parametrize("name", MODELS)
def test_a_function_has_a_documented_parameter_for_each_setting_and_no_other(name):
    function, fields = getattr(fairness, name), MODELS[name].model_fields
    parameters = inspect.signature(function).parameters.values()
    named = {each.name: each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}
    assert set(named) == set(fields)
    docstring = " ".join(function.__doc__.split())
    for setting, field in fields.items():
        default = f" By default {field.default:g}." if type(field.default) in (int, float) else ""
        assert f"{setting}: {' '.join(field.description.split())}{default}" in docstring
        assert named[setting].default is None
        assert choices_of(named[setting].annotation) == choices_of(field.annotation)


def choices_of(annotation):
    return [get_args(kind) for kind in (annotation, *get_args(annotation)) if get_origin(kind) is Literal]


def test_each_parameter_reaches_the_settings_under_any_of_its_names():
    with pytest.raises(fairness.InputError, match="cutoff is 7"):
        fairness.assess_bias("scores.csv", sensitiveVariable="g", predicted_variables="p", cutoff=7)
    with pytest.raises(fairness.InputError, match="frequency is given twice"):
        fairness.assess_bias("scores.csv", frequency="n", freq="m")
    with pytest.raises(fairness.InputError, match="Did you mean 'cutoff'"):
        fairness.assess_bias("scores.csv", cutof=0.5)
