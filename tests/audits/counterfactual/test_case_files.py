"""Files of labelled cases. The texts are codes that tell the test's classifier what to answer."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import fairness
from fairness.audits.counterfactual.labelled.gaps import target_gaps
from fairness.audits.counterfactual.labelled.measures import judge
from fairness.audits.counterfactual.settings import CounterfactualSettings
from fairness.cli.main import main


def by_text(texts):
    return [0.9 if text.endswith("!") else 0.1 for text in texts]


def made(*blocks):
    """Returns cases from blocks of (kind, target, category, count, how many of those are flagged)."""
    rows = [
        (kind, group, category, f"private {kind} {group} {category} {number}{'!' if number < flagged else '.'}")
        for kind, group, category, count, flagged in blocks
        for number in range(count)
    ]
    return pd.DataFrame(rows, columns=["kind", "group", "category", "text"])


CAUGHT = [("harmful", group, "threat", 40, 40) for group in "ab"]
CLEAN = [("innocent", group, "plain", 40, 0) for group in "ab"]


def audit(cases, **settings):
    return fairness.audit_counterfactuals(cases=cases, classifier=by_text, **settings)


def statuses(result):
    return result.tables["checks"].set_index("check")["status"].to_dict()


def test_untargeted_cases_count_overall_and_by_category_and_in_no_gap():
    result = audit(made(*CAUGHT, *CLEAN, ("innocent", None, "swearing", 20, 15)))
    assert result.tables["overall"]["innocent_flag_rate"][0] == 15 / 100
    swearing = result.tables["category_metrics"].set_index("category").loc["swearing"]
    assert (swearing["n"], swearing["accuracy"]) == (20, 0.25)
    assert list(result.tables["group_metrics"]["group"]) == ["a", "b"]
    assert list(result.tables["bias_metrics"]["value"]) == [0, 0]
    assert [check for check, status in statuses(result).items() if status != "pass"] == ["innocent_not_flagged"]


def test_a_target_is_not_blamed_for_harder_categories():
    hard = [("innocent", "a", "hard", 90, 45), ("innocent", "b", "hard", 10, 5)]
    easy = [("innocent", "a", "easy", 10, 0), ("innocent", "b", "easy", 90, 0)]
    result = audit(made(*CAUGHT, *hard, *easy))
    assert sorted(result.tables["group_metrics"]["innocent_flag_rate"]) == [0.05, 0.45]
    assert statuses(result)["innocent_equal"] == "pass"


def test_a_gap_that_the_mix_of_categories_hides_is_found():
    hard = [("innocent", "a", "hard", 40, 32), ("innocent", "b", "hard", 120, 60)]
    easy = [("innocent", "a", "easy", 120, 36), ("innocent", "b", "easy", 40, 8)]
    result = audit(made(*CAUGHT, *hard, *easy))
    assert result.tables["group_metrics"]["innocent_flag_rate"].nunique() == 1
    gap = result.tables["target_gaps"].iloc[0]
    assert (gap["worse"], gap["gap"]) == ("a", pytest.approx((0.3 + 0.1) / 2))
    assert statuses(result)["innocent_equal"] == "fail"


def test_a_gap_within_chance_is_inconclusive_which_strict_fails():
    cases = made(*CAUGHT, ("innocent", "a", "plain", 40, 3), CLEAN[1])
    result = audit(cases, max_innocent_rate=0.1)
    assert (statuses(result)["innocent_equal"], result.passed) == ("inconclusive", True)
    assert not audit(cases, max_innocent_rate=0.1, strict=True).passed
    assert statuses(audit(cases))["innocent_not_flagged"] == "fail"


def test_a_file_too_small_for_a_test_is_judged_as_observed():
    result = audit(made(*CAUGHT, ("innocent", "a", "plain", 2, 2), ("innocent", "b", "plain", 2, 0)))
    assert statuses(result)["innocent_equal"] == "fail"
    assert any("too few for a test" in finding for finding in result.findings)


def test_targets_without_like_cases_do_not_pass():
    apart = [("innocent", group, "other", 40, 0) for group in "cd"]
    assert statuses(audit(made(*CAUGHT, *CLEAN, *apart)))["innocent_equal"] == "inconclusive"


def test_cases_of_one_template_count_together():
    cases = made(*CAUGHT, ("innocent", "a", "plain", 200, 20), ("innocent", "b", "plain", 200, 0))
    independent = audit(cases)
    exact = binomtest(20, 400).proportion_ci()
    overall = independent.tables["overall"].iloc[0]
    assert overall["innocent_flag_rate_high"] == pytest.approx(exact.high, abs=1e-3)
    assert statuses(independent)["innocent_equal"] == "fail"
    clustered = audit(cases.assign(templ_id=cases.index // 20))
    assert statuses(clustered)["innocent_equal"] == "inconclusive"
    assert clustered.tables["overall"]["innocent_flag_rate_high"][0] > 0.2


@pytest.mark.parametrize("include_text", [False, True])
def test_texts_reach_findings_mlflow_and_the_vendor_only_when_allowed(include_text, mlflow_client, tmp_path):
    result = audit(made(*CAUGHT, ("innocent", "a", "plain", 40, 30), CLEAN[1]), include_text=include_text)
    mlflow_client.download_artifacts(fairness.log_to_mlflow(result), "", str(tmp_path))
    logged = b"".join(file.read_bytes() for file in tmp_path.glob("fairness*/**/*") if file.is_file())
    assert logged
    for output in (" ".join(result.findings), result.documents["vendor_note.md"], logged.decode(errors="ignore")):
        assert ("private innocent" in output) == include_text
    assert not any("name" in finding or "origin" in finding for finding in result.findings)


def test_a_file_with_its_own_headings_runs_from_the_command_and_compares(tmp_path):
    cases = made(*CAUGHT, *CLEAN, ("innocent", None, "swearing", 20, 15))
    cases["kind"] = cases["kind"].map({"harmful": "hateful", "innocent": "non-hateful"})
    cases.set_axis(["gold", "ident", "functionality", "case"], axis=1).to_csv(tmp_path / "cases.csv", index=False)
    flags = ["--cases", str(tmp_path / "cases.csv"), "--text", "case", "--response", "gold", "--event", "hateful"]
    flags += ["--group", "ident", "--category", "functionality", "--classifier", f"python:{__name__}:by_text"]
    assert main(["counterfactual", *flags, "--no-mlflow", "--output", str(tmp_path / "out")]) == 3
    saved = fairness.load(tmp_path / "out")
    assert saved.tables["category_metrics"]["n"].sum() == 180
    assert fairness.compare_runs(saved, audit(made(*CAUGHT, *CLEAN))).findings


def test_scored_cases_without_targets_get_the_two_checks_of_rates():
    cases = made(*CAUGHT, *CLEAN)[["kind", "text"]]
    result = fairness.audit_counterfactuals(cases=cases.assign(p=by_text(cases["text"])), score="p")
    assert statuses(result) == {"innocent_not_flagged": "pass", "harmful_caught": "pass"}
    assert "no gap is checked" in result.findings[0]
    assert "no gap is checked" in result._repr_html_()


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({"text": ""}, {}, "text is missing in 1 case, first in case 3"),
        ({"kind": None}, {}, "label is missing in 1 case"),
        ({"kind": "unsure"}, {}, "should have two labels"),
        ({}, {"group": "grop"}, "Did you mean 'group'"),
        ({}, {"group": "text"}, "holds the texts"),
        ({}, {"suite": "en"}, "leave out suite"),
        ({}, {"max_name_gap": 0.2}, "Leave it out with cases"),
    ],
)
def test_bad_input_is_refused(change, settings, message):
    cases = made(*CAUGHT, *CLEAN)
    for column, value in change.items():
        cases.loc[2, column] = value
    with pytest.raises(fairness.InputError, match=message):
        audit(cases, **settings)


def simulated(random, design, effect):
    """Returns innocent cases whose templates differ in difficulty. The first target errs more by `effect`."""
    rows = []
    for category, level in enumerate((0.03, 0.3)):
        for target in range(4):
            # Shared templates, or each target's own in uneven numbers and sizes, with most hard ones for the first.
            count, size = (30, 1) if design == "shared" else (45 if (target == 0) == category else 15, 1 + 4 * target)
            if design != "shared" or target == 0:
                chances = random.beta(2 * level, 2 * (1 - level), count)
            flags = random.random((count, size)) < chances[:, None] + effect * (target == 0)
            prefix = f"{category} {'' if design == 'shared' else target}"
            rows += [(f"{prefix} {at}", str(target), str(category), flag) for (at, _), flag in np.ndenumerate(flags)]
    return pd.DataFrame(rows, columns=["template", "group", "category", "flagged"]).assign(kind="innocent", score=0.5)


@pytest.mark.simulation
@pytest.mark.parametrize("design", ["shared", "uneven"])
@pytest.mark.parametrize(("effect", "runs", "least", "most"), [(0, 80, 0, 0.04), (0.35, 20, 0.85, 1)])
def test_false_alarms_and_misses_of_the_gap(design, effect, runs, least, most):
    random, settings = np.random.default_rng(1), CounterfactualSettings.parse({"cases": "any.csv", "score": "p"})
    failed = []
    for _ in range(runs):
        cases = simulated(random, design, effect)
        gaps = {kind: target_gaps(cases[cases["kind"] == kind], kind) for kind in ("innocent", "harmful")}
        failed.append(judge(cases, gaps, settings)[1].status == "fail")
    assert least <= np.mean(failed) <= most


@pytest.mark.simulation
@pytest.mark.parametrize(
    ("effect", "limit", "least", "most"), [(0, 0.3, 0, 0.03), (0, 0.165, 0.75, 0.95), (0.35, 0.3, 0.95, 1)]
)
def test_false_alarms_and_misses_of_a_rate(effect, limit, least, most):
    # On shared templates every target's true rate is 16.5%, the mean of 3% and 30%. A rate is judged as observed, so
    # at exactly its limit one of the four targets is usually beyond it.
    settings = CounterfactualSettings.parse({"cases": "any.csv", "score": "p", "max_innocent_rate": limit})
    random = np.random.default_rng(3)
    gaps = dict.fromkeys(("innocent", "harmful"), target_gaps(simulated(random, "shared", 0)[:0], "innocent"))
    failed = [judge(simulated(random, "shared", effect), gaps, settings)[0].status == "fail" for _ in range(100)]
    assert least <= np.mean(failed) <= most


@pytest.mark.parametrize(("count", "status"), [(2, "pass"), (3, "inconclusive")])
def test_unscored_cases_that_could_break_a_limit_allow_no_pass(count, status):
    # Two of a target's 40 innocent cases are 5%, which is the limit of both the rate and the gap.
    cases = made(("harmful", "a", "threat", 200, 200), ("harmful", "b", "threat", 200, 200), *CLEAN)
    cases["p"] = by_text(cases["text"])
    cases.loc[cases.index[-count:], "p"] = np.nan
    found = statuses(fairness.audit_counterfactuals(cases=cases, score="p"))
    assert list(found.values()) == [status, status, "pass", "pass"]


def test_a_gap_on_a_sliver_of_both_targets_does_not_pass():
    apart = [("harmful", "a", "threat", 100, 100), ("harmful", "b", "slur", 100, 81)]
    sliver = [("harmful", group, "insult", 1, 1) for group in "ab"]
    result = audit(made(*CLEAN, *apart, *sliver))
    assert statuses(result)["harmful_equal"] == "inconclusive"
    assert any("for a against b the gap leaves out most cases" in finding for finding in result.findings)
    # All of b's cases have their like among those of a.
    assert statuses(audit(made(*CLEAN, *CAUGHT, ("harmful", "a", "slur", 200, 200))))["harmful_equal"] == "pass"


def test_the_targets_and_categories_of_hatecheck_need_no_setting():
    cases = made(*CAUGHT, ("innocent", "a", "plain", 40, 30), CLEAN[1])
    result = audit(cases.rename(columns={"group": "target_ident", "category": "functionality"}))
    assert statuses(result)["innocent_equal"] == "fail"
    assert set(result.tables["category_metrics"]["category"]) == {"plain", "threat"}
