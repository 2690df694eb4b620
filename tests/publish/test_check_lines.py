"""The terminal gives a check's figure in the units of its limit."""

import pandas as pd

import fairness
from fairness.publish.terminal import print_summary


def test_a_limit_in_percent_gets_its_figure_in_percent(capsys):
    table = pd.DataFrame({"sex": ["F"] * 46 + ["M"] * 46 + [None] * 8, "p": [0.1, 0.9] * 50})
    checks = ["unknown_share <= 5%", "unknown_share <= 0.1"]
    print_summary(fairness.assess_bias(table, sensitive_variable="sex", predicted_variables="p", checks=checks))
    lines = capsys.readouterr().out.splitlines()
    assert "FAIL         unknown_share <= 5% for sex: 8%" in lines
    assert "PASS         unknown_share <= 0.1 for sex: 0.08" in lines
