"""A column with currency signs is text unless it is used as numbers, and is never silently the wrong one."""

import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import fairness
from fairness.tables.request import ReadRequest

AS_TEXT = "if plan = '$500' then q = 0.9; else q = 0.1;"


@pytest.fixture
def assess(tmp_path):
    def run(**settings):
        (tmp_path / "t.csv").write_text("g,plan\n" + "a,$500\nb,$1000\n" * 2)
        return fairness.assess_bias(tmp_path / "t.csv", sensitive_variable="g", predicted_variables="q", **settings)

    return run


@pytest.mark.parametrize(
    ("settings", "means"),
    [
        ({"code": AS_TEXT}, [0.9, 0.1]),
        ({"code": "q = plan / 2000;", "weight": "plan"}, [0.25, 0.5]),
    ],
)
def test_scoring_sees_the_form_that_it_needs(assess, engine, settings, means):
    metrics = assess(**settings).tables["group_metrics"].sort_values("level")
    assert metrics["mean_prediction"].tolist() == pytest.approx(means)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"code": AS_TEXT, "weight": "plan"}, "separate column for each use"),
        ({"code": "q = plan / 2000;"}, r"should hold numbers, but has '\$"),
        ({"code": "x = plan; q = sum(x / 2000, 0);"}, "number"),
        ({"code": "if plan = '$500' then q = 0.9; else q = sum(plan / 2000, 0);"}, "number"),
    ],
)
def test_a_form_that_cannot_be_given_is_refused(assess, engine, settings, message):
    with pytest.raises(fairness.InputError, match=message):
        assess(**settings)


def test_sql_sees_the_text_unless_it_also_needs_numbers(assess, spark):
    result = assess(sql="double(substr(plan, 2)) / 2000 AS q", where="startswith(plan, '$')")
    assert result.tables["group_metrics"].sort_values("level")["mean_prediction"].tolist() == [0.25, 0.5]
    with pytest.raises(fairness.InputError, match="also use it as text"):
        assess(sql="double(substr(plan, 2)) AS q", where="plan > 0")


@pytest.mark.parametrize(
    ("sql", "as_number", "as_text"),
    [
        ("CASE plan WHEN '$500' THEN 1 END", False, True),
        ("note = 'my plan - 5' -- plan > 5", False, False),
        ("debt / `plan` + log(plan) AS plan", True, False),
        ("plan IS NOT NULL AND 5 < plan AND plan IN (500)", True, False),
        ("plan > 5 OR plan LIKE '$%'", True, True),
    ],
)
def test_how_sql_uses_a_column(sql, as_number, as_text):
    request = ReadRequest(sql=sql)
    assert (request.is_amount("plan"), request.may_be_text_in_sql("plan")) == (as_number, as_text)


def test_a_model_gets_text_as_typed_and_an_error_for_numbers(assess, engine):
    on_text = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LinearRegression())
    on_text.fit(pd.DataFrame({"plan": ["$500", "$1000"]}), [5, 7])
    metrics = assess(model_table=on_text).tables["group_metrics"].sort_values("level")
    assert metrics["mean_prediction"].tolist() == pytest.approx([5, 7])
    with pytest.raises(fairness.InputError, match="separate column for each use"):
        assess(model_table=on_text, weight="plan")
    with pytest.raises(fairness.InputError, match=r"should hold numbers, but has '\$"):
        assess(model_table=LinearRegression().fit(pd.DataFrame({"plan": [500, 1000]}), [5, 7]))
