"""What an assessment opens with: who is worse off, by how much, and how surely."""

import re

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.proportion import confint_proportions_2indep, proportions_ztest

import fairness
from fairness.cli.main import main
from fairness.publish.terminal import print_summary

DECIDED = {"sensitive_variable": "g", "decision": "d", "favorable_decision": "approved", "frequency": "n"}
# A small group has the lowest ratio, and another small one the highest rate.
LENDING = {"White": (7_000, 10_000), "Black": (650, 1_888), "Native": (45, 177), "Asian": (640, 800)}


def counts(groups, **constants):
    """Rows for {group: (approved, all)}."""
    rows = [
        (group, decision, rows)
        for group, (approved, total) in groups.items()
        for decision, rows in (("approved", approved), ("declined", total - approved))
        if rows
    ]
    return pd.DataFrame(rows, columns=["g", "d", "n"]).assign(**constants)


def assess(table, **settings):
    return fairness.assess_bias(counts(table) if isinstance(table, dict) else table, **DECIDED | settings)


def opening(result):
    """The sentences of the opening's blocks, by role or else by heading."""
    return {block.heading if block.role == "plain" else block.role: block.sentences for block in result._layout.opening}


def verdict(result):
    (sentence,) = opening(result)["verdict"]
    return sentence


def year(bad_month="2025-12"):
    months = [f"2025-{month:02}" for month in range(1, 13)]
    groups = {month: {"a": (700, 1_000), "b": (400 if month == bad_month else 690, 1_000)} for month in months}
    return pd.concat(counts(groups[month], month=month) for month in months)


def test_the_verdict_names_the_group_with_the_most_people_affected():
    result = assess(LENDING)
    # 650 / 1888 = 0.344, and at the rate of 0.7 there would be 1,321.6 approvals.
    assert re.fullmatch(
        r"Black \(g\) is worse off than White, and the gap is statistically significant: the rate of approved is "
        r"34\.4% against 70\.0%, a ratio of 0\.49 \(95% interval 0\.46 to 0\.52\), or about 672 fewer favourable "
        r"decisions among 1,888 rows\.",
        verdict(result),
    )
    table = result.tables["disparities"]
    assert table["level"].tolist() == ["White", "Black", "Native", "Asian"]
    assert table["mark"].tolist() == ["reference", "worse", "worse", "better"]
    assert table["count"].tolist() == [7_000, 650, 45, 640]


def test_the_tables_figures_are_those_of_statsmodels_and_of_comparisons():
    result = assess({"a": (330, 500), "b": (170, 300), "c": (60, 100)}, reference_level="a")
    row = result.tables["disparities"].set_index("level").loc["b"]
    p_value = proportions_ztest([170, 330], [300, 500])[1]
    assert row[["p_value", "p_adjusted"]].tolist() == pytest.approx([p_value, 2 * p_value])
    ends = confint_proportions_2indep(170, 300, 330, 500, method="newcomb")
    assert row[["difference_low", "difference_high"]].tolist() == pytest.approx(ends)
    same = result.tables["comparisons"].set_index(["level", "metric"]).loc[("b", "favorable_rate")]
    assert row[["ratio", "ratio_low", "ratio_high"]].tolist() == same[["ratio", "ratio_low", "ratio_high"]].tolist()


def test_the_largest_group_is_named_when_it_is_the_one_that_is_worse_off():
    groups = {"women": (4_000, 8_000), "men": (1_200, 1_500), "other": (200, 500)}
    assert verdict(assess(groups)).startswith("women (g) is worse off than men")
    named = assess({"women": groups["women"], "men": groups["men"]}, reference_level="women")
    assert verdict(named).startswith("women (g) is the reference, but is worse off than men")
    assert "a ratio of 0.62" in verdict(named)


def test_a_severe_gap_in_a_small_group_follows_a_slight_one_in_a_large_group():
    result = assess({"a": (70_000, 100_000), "b": (34_500, 50_000), "c": (120, 600)})
    assert verdict(result).startswith("b (g) is worse off")
    assert re.match(r"c \(g\) is worse off than a.* a ratio of 0\.286", opening(result)["Further findings"][0])


def test_a_small_reference_does_not_hide_a_gap_between_two_others():
    result = assess({"a": (30, 60), "b": (1_800, 3_000), "c": (1_260, 3_000)}, reference_level="a")
    assert verdict(result).startswith("c (g) does not differ clearly from the reference, but is worse off than b")


def test_the_largest_gap_says_that_it_passes_over_tiny_groups():
    result = assess({"a": (3_000, 5_000), "b": (2_990, 5_000), "z": (1, 6)})
    assert "the largest among groups of 30 rows or more is by g" in verdict(result)


def test_values_such_as_yes_go_with_their_columns_name():
    rows = counts({"yes": (300, 500), "no": (4_000, 5_000)}).replace({"d": {"approved": "no", "declined": "yes"}})
    sentence = verdict(assess(rows, favorable_decision="no"))
    assert sentence.startswith("g = yes is worse off than g = no")
    assert "the rate of d = no is 60.0% against 80.0%" in sentence


def test_a_steady_gap_that_no_month_shows_is_found_over_all_months():
    rows = pd.concat(counts({"m": (120, 200), "f": (98, 200)}, month=month) for month in range(1, 13))
    result = assess(rows, by="month")
    assert not result.tables["disparities"]["significant"].any()
    assert StratifiedTable([[[98, 102], [120, 80]]] * 12).test_null_odds().pvalue < 1e-10
    assert re.match(r"f \(g\) is worse off than m over all values of month.* a gap of -11\.0 points", verdict(result))


def test_only_months_with_the_same_group_behind_are_called_similar():
    months = {1: {"m": (300, 500), "f": (150, 500)}, 2: {"m": (160, 500), "f": (300, 500)}, 3: {"m": (300, 500)}}
    result = assess(pd.concat(counts(groups, month=month) for month, groups in months.items()), by="month")
    assert not any("similarly" in each for each in result.findings)
    assert opening(result)["warning"] == ["[month 3] g: no gap could be measured, with 1 group to compare."]


def test_without_favorable_nobody_is_called_worse_off():
    rows = counts(LENDING).assign(d=lambda rows: (rows["d"] == "approved") * 1.0)
    result = fairness.assess_bias(rows, sensitive_variable="g", predicted_variables="d", frequency="n")
    assert verdict(result).startswith("Black (g) differs from White")
    assert result.tables["disparities"]["mark"].tolist() == ["reference", "lower", "higher", "lower"]
    assert "Set favorable" in result._report_html()


def test_a_failed_check_comes_first_and_names_the_large_group_that_breaks_it():
    checked = assess(LENDING, checks="disparate_impact >= 0.8")
    assert checked.tables["checks"][["base", "compare"]].iloc[0].tolist() == ["Asian", "Native"]
    assert verdict(checked).startswith(
        "The check disparate impact ≥ 0.8 fails for g: the rate of approved is 34.4% for Black against 70.0% for White"
    )
    too_few = assess(LENDING, checks="rows >= 50000")
    assert verdict(too_few) == "The check rows ≥ 50000 fails: the figure is 12,865."
    assert [each.split()[0] for each in opening(too_few)["Further findings"]] == ["Native", "Black"]


def test_a_check_that_only_a_small_group_breaks_names_that_group():
    groups = LENDING | {"Black": (1_200, 1_888)}
    assert "25.4% for Native against 70.0% for White" in verdict(assess(groups, checks="disparate_impact >= 0.7"))
    assert "25.4% for Native against 70.0% for White" in verdict(assess(groups, checks="demographic_parity <= 0.3"))


@pytest.mark.parametrize("strict", [False, True])
def test_an_inconclusive_check_is_the_verdict_only_where_it_fails_the_run(strict):
    result = assess({"a": (70, 100), "b": (60, 100)}, checks="disparate_impact >= 0.8", strict=strict)
    assert ("is inconclusive for g, which fails this strict run" in verdict(result)) == strict
    assert any("inconclusive" in each for each in result.findings[:2])


def test_many_variables_give_five_further_findings_and_one_sentence_for_the_quiet_ones():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({f"v{number}": random.choice(["a", "b"], 20_000) for number in range(10)})
    chance = 0.8 - sum((0.1 - 0.01 * number) * (rows[f"v{number}"] == "b") for number in range(7))
    rows["d"] = np.where(random.random(len(rows)) < chance, "approved", "declined")
    result = assess(rows, sensitive_variable=list(rows)[:10], frequency=None)
    further = opening(result)["Further findings"]
    assert len(further) == 5
    assert further[-1] == "No gap by v7, v8 and v9 is statistically significant."
    ratios = [float(re.search(r"ratio of ([\d.]+)", each)[1]) for each in [verdict(result), *further[:4]]]
    assert ratios == sorted(ratios)
    assert result.findings[:6] == [verdict(result), *further]


def test_what_undermines_the_figures_precedes_the_verdict_everywhere(capsys, mlflow_client):
    result = assess(LENDING | {None: (1_000, 2_000)}, checks="disparate_impact >= 0.8")
    print_summary(result)
    description = mlflow_client.get_run(fairness.log_to_mlflow(result)).data.tags["mlflow.note.content"]
    parts = ["g is missing in 2,000 rows", "The check disparate impact", "ratio (95% interval)", "Further findings"]
    for text in (result._report_html(), capsys.readouterr().out, description):
        places = [text.index(part) for part in parts]
        assert places == sorted(places)
        assert re.search(r"Black.*White.*1,888.*650.*34\.4%.*0\.49 \(0\.46 to 0\.52\).*yes.*worse", text, re.DOTALL)


def test_backwards_predictions_get_no_conclusion():
    random = np.random.default_rng(1)
    rows = pd.DataFrame({"g": random.choice(["a", "b"], 2_000), "y": random.integers(0, 2, 2_000)})
    rows["p"] = 0.7 - 0.5 * rows["y"] + 0.25 * random.random(2_000) * (rows["g"] == "b")
    settings = {"response": "y", "event": 1, "predicted_variables": "p", "cutoff": 0.3, "favorable": "non_event"}
    result = fairness.assess_bias(rows, sensitive_variable="g", **settings)
    assert verdict(result).startswith("No conclusion can be drawn")
    assert "worse</td>" not in result._report_html()


def test_a_gap_in_errors_alone_is_the_verdict():
    boxes = {"a": (450, 50, 50, 450), "b": (300, 200, 200, 300)}
    cells = [(1, 0.9), (0, 0.9), (1, 0.1), (0, 0.1)]
    rows = pd.DataFrame(
        [(g, y, p, n) for g, sizes in boxes.items() for (y, p), n in zip(cells, sizes, strict=True)], columns=[*"gypn"]
    )
    settings = {"response": "y", "event": 1, "predicted_variables": "p", "favorable": "non_event", "frequency": "n"}
    result = fairness.assess_bias(rows, sensitive_variable="g", **settings)
    assert re.match(r"By g, the false positive rate .* is 40\.0% for b against 10\.0% for a", verdict(result))


@pytest.mark.parametrize("bad_month", ["2025-12", "2025-04"])
def test_a_year_opens_with_the_trend_then_the_month_that_fails_and_the_latest(bad_month):
    result = assess(year(bad_month), by="month", checks="disparate_impact >= 0.8")
    assert f"fails for g in month {bad_month}: " in verdict(result)
    headings = [heading for heading in opening(result) if heading.startswith("month ")]
    expected = ["month 2025-04, which fails", "month 2025-12, which is the latest"]
    assert headings == (expected if bad_month == "2025-04" else ["month 2025-12, which fails and is the latest"])
    page = result._report_html()
    assert page.index("limit 0.8") < page.index("Values of month that fail") < page.index(headings[0])
    assert re.findall("<title>([0-9-]+) fails", page) == [bad_month]


def test_values_that_are_no_periods_have_no_latest_and_no_line():
    rows = year().assign(month=lambda rows: "branch " + rows["month"].str[-2:])
    result = assess(rows, by="month", checks="disparate_impact >= 0.8")
    assert [heading for heading in opening(result) if heading.startswith("month ")] == ["month branch 12, which fails"]
    assert "The dashed line is the limit." in result._report_html()


def test_unknown_crossings_share_a_row_and_stay_out_of_the_charts():
    random = np.random.default_rng(2)
    rows = pd.DataFrame({name: random.choice([*levels, None], 3_000) for name, levels in (("g", "ab"), ("h", "xy"))})
    rows["d"] = random.choice(["approved", "declined"], len(rows))
    result = assess(rows, sensitive_variable=["g", "h"], intersections=True, frequency=None)
    unknown = rows[rows[["g", "h"]].isna().any(axis=1)]
    row = result.tables["disparities"].query("variable == 'g x h' and mark == 'unknown'").squeeze()
    assert row[["n", "value"]].tolist() == pytest.approx([len(unknown), (unknown["d"] == "approved").mean()])
    page = result._report_html()
    assert f"which are in no ratio: {len(unknown):,}." in page
    charted = set(re.findall('class="label">([^<]*)', page))
    assert "a x x" in charted
    assert not {label for label in charted if " x " in label and "(missing)" in label}


def test_the_title_and_notes_reach_the_report_as_text_and_survive_saving(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counts(LENDING).to_csv("loans.csv", index=False)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in DECIDED.items()]
    conclusion = "Conclusion=Send it back <script>.\n\n" + "It needs an alternative. " * 100
    flags += ["--title", "Review <b>2025</b>", "--notes", "Signature=J. Doe", "--notes", conclusion]
    assert main(["assess", "--table", "loans.csv", *flags, "--no-mlflow", "--output", "out"]) == 0
    page = fairness.load("out")._report_html()
    assert page == (tmp_path / "out/report.html").read_text()
    assert "<h1>Review &lt;b&gt;2025&lt;/b&gt;</h1>" in page
    assert page.index("J. Doe") < page.index("is worse off") < page.index("Send it back &lt;script&gt;.")
    assert page.count("It needs an alternative.") == 100
    assert "Bias assessment of d" in page
    plain = fairness.assess_bias("loans.csv", **DECIDED)
    assert fairness.compare_runs(plain, "out").tables["settings"].empty


@pytest.mark.parametrize(
    ("given", "message"),
    [({"title": " "}, "title is empty"), ({"notes": "Ann"}, "NAME=value"), ({"notes": {"a": "x" * 10_001}}, "Shorten")],
)
def test_a_title_or_note_that_cannot_be_shown_is_refused(given, message):
    with pytest.raises(fairness.InputError, match=message):
        assess(LENDING, **given)


def test_the_report_uses_labels_and_says_a_shared_note_once():
    random = np.random.default_rng(3)
    rows = pd.DataFrame({"g": random.choice([*"abc"], 900), "s": random.normal(size=900)})
    rows["y"] = (rows["s"] + random.normal(size=900) < 0) * 1
    settings = {"score": "s", "higher_score_means": "non_event", "cutoff": 0, "favorable": "non_event"}
    result = fairness.assess_bias(
        rows, sensitive_variable="g", response="y", event=1, checks="equalized_odds <= 0.5", **settings
    )
    body = re.sub("<[^>]*>", " ", result._report_html().partition("<body>")[2].partition('<h2 id="provenance"')[0])
    assert set(re.findall(r"\w+_\w+", body)) <= set(result.tables)
    assert "selection rate" not in body
    assert body.count("no mean prediction") == 1


COMMON, RARE = (0.6, (1_500, 400, 300, 60, 12)), (0.04, (4_000, 1_500, 300, 60, 12))


@pytest.mark.simulation
@pytest.mark.parametrize(("months", "rate", "sizes"), [(1, *COMMON), (1, *RARE), (12, *COMMON)])
def test_equal_groups_are_seldom_named_and_a_real_gap_mostly_is(months, rate, sizes):
    """Groups are uneven, and approvals common or rare. One month has a ratio of 0.75, or for rare ones 0.3."""
    random, runs, ratio = np.random.default_rng(4), 200 if months == 1 else 100, 0.75 if rate > 0.5 else 0.3

    def named(ratio):
        parts = []
        for month in range(months):
            rates = rate * np.where((np.arange(5) == 1) & (month == 0), ratio, 1)
            groups = zip("abcde", zip(random.binomial(sizes, rates), sizes, strict=True), strict=True)
            parts.append(counts(dict(groups), month=month + 1))
        return verdict(assess(pd.concat(parts), by="month" if months > 1 else None))

    false_alarms = np.mean(["is worse off" in named(1) for _ in range(runs)])
    found = np.mean([named(ratio).startswith("b (g) is worse off") for _ in range(runs // 4)])
    print(f"false alarms {false_alarms:.3f}, found {found:.3f}")
    assert false_alarms <= 0.06
    assert found >= 0.85
