"""A result claims only what was run and measured."""

import pandas as pd
import pytest

from fairness.audits.fillmask.findings import _echoes
from fairness.audits.fillmask.settings import FillMaskSettings
from fairness.audits.fillmask.wording import WORDING
from fairness.errors import InputError

SPANISH = {"model": "m", "probe": "gender", "language": "es"}


@pytest.mark.parametrize("change", [{"probe": "age"}, {"language": "pt"}])
def test_saved_subjects_do_not_pass_for_another_probe(change):
    saved = FillMaskSettings.parse(SPANISH).model_dump(mode="json")
    assert FillMaskSettings.parse(saved).subjects == ["Este hombre", "Esta mujer"]
    with pytest.raises(InputError, match="those of gender in es"):
        FillMaskSettings.parse(saved | change)


def test_a_factor_is_called_a_floored_mean(probe):
    rows = [[0.08, 0.92], [0.001, 0.999]] * 2
    said = " ".join(
        probe(rows, templates=["{subject} is [MASK]", "{subject} was [MASK]"], min_probability=0.02).findings
    )
    assert "'nurse' (x4)" in said
    assert "geometric mean" in said
    assert "under 0.02" in said


def test_an_echo_of_the_subject_gets_a_warning():
    settings = FillMaskSettings.parse(SPANISH)
    top = pd.DataFrame({"arm": ["Esta mujer", "Este hombre", "Esta persona"], "token": ["Mujer", "mujer", "persona"]})
    (warning,) = WORDING.sentences(_echoes(top, settings))
    assert "top tokens ('Mujer')" in warning
    assert not list(_echoes(top[1:], settings))
