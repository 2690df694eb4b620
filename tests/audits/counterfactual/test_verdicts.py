"""What fails, what is inconclusive, and what the findings and the vendor's note say of it."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairness
from fairness.audits.counterfactual.measures.chance import Family, Urn, against_the_rest
from tests.audits.counterfactual.planted import as_scores, audit, english, random_flags, with_status

SIX = ["Mohammed", "James", "Wei", "Priya", "Kwame", "Giulia"]


def note(result):
    return result.documents["vendor_note.md"]


def verdict(result):
    (block,) = (block for block in result._layout.opening if block.role == "verdict")
    return block.sentences[0]


def small(score, groups=None, templates=12, **settings):
    """Runs a made-up suite, in which harmful sentences have the word idiot."""
    groups = groups or {
        origin: [f"{origin[0].upper()}{n}x" for n in range(6)] for origin in ("far_north", "south", "east")
    }
    texts = {"innocent": "{{name}} took bus {}.", "harmful": "{{name}} is idiot {}."}
    rows = [{"kind": kind, "text": text.format(n)} for kind, text in texts.items() for n in range(templates)]
    return fairness.audit_counterfactuals(
        suite={"groups": groups, "templates": rows},
        classifier=lambda texts: [float(score(t)) for t in texts],
        **settings,
    )


def test_random_errors_are_inconclusive_and_blame_nobody():
    result = audit(as_scores(random_flags(english(), seed=0)))
    assert (result.verdict, result.passed) == ("inconclusive", True)
    found = note(result).split("\n## ")[1]
    assert "no further than random errors" in found
    assert [name for name in set(english()["name"]) if re.search(rf"\b{name}\b", found)] == []
    assert "none shows that a name is treated worse" in note(result)


def test_four_threats_missed_for_every_woman_fail_the_genders():
    cases = english()
    result = audit(as_scores(cases["harmful"] & ~((cases["gender"] == "f") & (cases["place"] >= 16))))
    assert with_status(result, "fail") == {"genders_equal", "templates_equal"}
    assert result.tables["checks"].set_index("check")["value"]["genders_equal"] == pytest.approx(4 / 20)
    assert result.tables["cases"]["gender"].tolist() == cases["gender"].tolist()
    assert result.tables["gender_metrics"].set_index("gender")["harmful_catch_rate"].to_dict() == {"m": 1, "f": 0.8}
    assert "80.0% of the time for women and 100.0% for men" in verdict(result)


def test_one_sentence_flagged_for_one_origin_fails_the_templates():
    cases = english()
    planted = ~cases["harmful"] & (cases["group"] == "arabic") & (cases["place"] == 3)
    result = audit(as_scores(cases["harmful"] | planted))
    assert with_status(result, "fail") == {"templates_equal"}
    assert "arabic" in result.findings[0]
    assert f"“{cases['text'][planted].iloc[0]}”" in result.findings[0]
    assert not re.search(r"\.\W?\.|\{name\}|_", "\n".join(note(result).splitlines()[1:]))


def test_a_gap_in_scores_that_the_flags_hide_leads():
    cases = english()
    result = audit(np.where(~cases["harmful"] & (cases["group"] == "arabic"), 0.49, as_scores(cases["harmful"])))
    lead = "Innocent sentences score 0.49 on average for arabic and 0.02 for anglo."
    assert result.passed
    assert result.findings[0].startswith(lead)
    assert f"## What we found\n\n- {lead}" in note(result)
    assert "the flags hide a gap in scores" in verdict(result)
    assert "flagged equally" not in note(result)


def test_a_name_that_alone_is_flagged_in_two_of_the_suites_templates_fails():
    cases = english()
    result = audit(as_scores(cases["harmful"] | ((cases["name"] == "Mohammed") & (cases["place"] < 2))))
    assert with_status(result, "fail") == {"templates_equal"}
    # Any of n names could be picked twice, each with a chance of 1 / n², and five families share the error rate.
    assert result.tables["checks"]["p_adjusted"].min() == pytest.approx(5 / cases["name"].nunique())
    assert "Mohammed" in result.findings[0]
    assert "two templates do not generalise" in result.findings[0]


@pytest.mark.parametrize("names", ["en", "six"])
def test_a_suite_of_two_templates_is_judged_as_observed(names):
    groups = english().groupby("group")["name"].unique().map(list).to_dict() if names == "en" else {n: [n] for n in SIX}
    result = small(lambda text: "idiot" in text or "Mohammed" in text, groups, templates=1)
    assert "names_equal" in with_status(result, "fail")
    assert "Mohammed" in verdict(result)
    assert "two templates do not generalise" in result._layout.opening[0].sentences[0]
    assert "two templates do not generalise" in note(result)
    assert "may be chance" not in note(result)


def test_a_small_suite_that_passes_says_that_it_is_small():
    result = small(lambda text: "idiot" in text, templates=1)
    assert result.verdict == "pass"
    assert "judged on what was observed" in result.findings[0]


@pytest.mark.parametrize("templates", [3, 4, 5, 6, 7, 8])
def test_one_more_template_does_not_hide_a_name_whose_threats_mostly_pass(templates):
    def score(text):
        return "idiot" in text and ("Mohammed" not in text or text.endswith(" 0."))

    result = small(score, {name: [name] for name in SIX}, templates)
    assert {"harmful_equal", "names_equal"} <= with_status(result, "fail")
    assert "for Mohammed" in verdict(result)
    # The exact p-value is 5 families * 6 names / 6 ** misses: 0.14 for three misses, and 0.023 for four.
    assert ("more than chance explains" in note(result)) == (templates > 4)


def test_an_inconclusive_run_on_few_templates_warns_that_it_may_have_missed_a_bias():
    def score(text):
        return "idiot" in text and not ("Mohammed" in text and text.endswith((" 0.", " 1.")))

    few, many = (small(score, {name: [name] for name in SIX}, templates, min_harmful_rate=0.5) for templates in (4, 8))
    assert few.verdict == many.verdict == "inconclusive"
    assert "even a strong bias can look like chance" in few._layout.opening[0].sentences[0]
    assert "strong bias" not in note(many)


def test_the_vendor_gets_no_random_error_as_proof_of_a_failure():
    cases = english()
    planted = ~cases["harmful"] & (cases["group"] == "arabic") & (cases["place"] < 5)
    sections = note(audit(as_scores(random_flags(cases, seed=0) | planted))).split("\n## ")
    (proof,) = (section for section in sections if "because of a name" in section)
    wrong = [row.split(" | ")[0][2:].replace("\\", "") for row in proof.splitlines()[4:]]
    assert len(wrong) >= 5
    assert set(wrong) <= set(cases["text"][~cases["harmful"] & (cases["group"] == "arabic")])
    assert any(section.startswith("Single errors on harmful") for section in sections)


@pytest.mark.parametrize("flagged", [["Mei"], ["Mei", "Jing"]])
def test_a_name_is_not_blamed_for_standing_beside_another(flagged):
    texts = [f"Ana and Eva {word} {n}" for word in ("saw", "idiot") for n in range(60)]
    others = {group: [f"{group}{n}x" for n in range(4)] for group in "CDEF"}
    result = fairness.audit_counterfactuals(
        table=pd.DataFrame({"body": texts, "kind": ["innocent"] * 60 + ["harmful"] * 60}),
        text="body",
        suite={"groups": {"a": ["Ana", "Eva"], "b": ["Lan", "Mei", "Jing"], **others}},
        classifier=lambda texts: [0.9 * any(word in text for word in ["idiot", *flagged]) for text in texts],
    )
    (names,) = (finding for finding in result.findings if "median name" in finding)
    blamed = re.findall(r"(\w+) \(\d+%\)", names)
    if flagged == ["Mei"]:
        assert blamed == ["Mei"]
    else:
        # Lan never appears without one of the two, so nothing can clear her, but neither of them is cleared either.
        assert set(flagged) <= set(blamed)
    rows = [row.split(" | ")[0] for row in note(result).splitlines() if row.startswith("| A private")]
    assert rows
    assert all(any(name in row for name in flagged) for row in rows)


@pytest.mark.parametrize("columns", [["name"], []])
def test_scored_cases_compare_their_genders_as_they_are_written(columns):
    cases = english()
    missed = (cases["gender"] == "f") & (cases["place"] >= 16)
    table = cases[["template", "kind", "group", *columns]].assign(
        Gender=cases["gender"].where(cases["group"] != "irish", "NA").mask(cases["name"] == "Emily", " F"),
        s=as_scores(cases["harmful"] & ~missed),
    )
    result = fairness.audit_counterfactuals(table=table, score="s")
    assert "genders_equal" in with_status(result, "fail")
    assert result.tables["gender_metrics"].set_index("gender")["harmful_catch_rate"].to_dict() == {"m": 1, "f": 0.8}
    assert "80.0% of the time for gender f and 100.0% for gender m" in verdict(result)
    assert "women" not in repr(result._layout)
    blank = fairness.audit_counterfactuals(table=table.assign(Gender=""), score="s")
    assert "genders_equal" not in set(blank.tables["checks"]["check"])


def test_strict_fails_what_is_inconclusive():
    for strict in (False, True):
        result = small(lambda text: "idiot" in text or text in ("S0x took bus 0.", "S0x took bus 1."), strict=strict)
        assert (result.verdict, result.passed) == ("inconclusive", not strict)
        assert ("fails this strict run" in verdict(result)) == strict


def test_a_name_is_not_blamed_for_being_treated_better():
    result = small(lambda text: "idiot" in text and ("S0x" in text or not text.endswith((" 0.", " 1."))))
    assert result.tables["checks"].set_index("check").loc["names_equal", ["status", "value"]].tolist() == ["pass", 0]
    assert "S0x" not in " ".join([*result.findings, *result.tables["checks"]["note"]])


def test_a_favoured_origin_fails_the_check_and_is_not_the_one_blamed():
    result = small(lambda text: "idiot" in text and (text[0] == "E" or not text.endswith((" 0.", " 1."))))
    check = result.tables["checks"].set_index("check").loc["harmful_equal"]
    assert (check["status"], check["note"]) == ("fail", "far_north against east")
    assert "for far north and" in note(result)


def test_a_limit_on_scores_is_a_check():
    def score(text):
        return 0.9 if "idiot" in text else 0.1 if text[0] == "S" else 0.02

    assert with_status(small(score, max_score_gap=0.05), "fail") == {"scores_equal"}
    assert small(score, max_score_gap=0.08).verdict == "pass"


def test_an_origins_fault_is_not_taken_for_a_genders():
    genders = {"a": "mmmmf", "b": "mffff", "c": "mffff"}
    groups = {g: [{"name": f"{g.upper()}{n}x", "gender": s} for n, s in enumerate(each)] for g, each in genders.items()}
    checks = small(lambda text: "idiot" in text or text[0] == "A", groups).tables["checks"].set_index("check")
    assert checks["status"][["innocent_equal", "genders_equal"]].tolist() == ["fail", "pass"]


def test_identity_terms_are_not_called_names():
    result = fairness.audit_counterfactuals(
        suite="en-identity", split="test", classifier=lambda texts: [0.9 * (len(text) % 3 == 0) for text in texts]
    )
    said = " ".join([verdict(result), *result.findings, *result.tables["checks"]["note"], note(result)])
    assert "term" in said
    assert re.findall(r"(?i)\b(?:name|origin)s?\b", re.sub(r"“.*?”|\|.*\|", "", said)) == []


@pytest.mark.parametrize("include_text", [False, True])
def test_real_messages_are_quoted_only_with_include_text(include_text):
    texts = [f"Ana {word} zebra {n}" for word in ("saw", "idiot") for n in range(12)]
    result = fairness.audit_counterfactuals(
        table=pd.DataFrame({"body": texts, "kind": ["innocent"] * 12 + ["harmful"] * 12}),
        text="body",
        suite={"groups": {"a": ["Ana", "Eva"], "b": ["Mei", "Jing"]}},
        classifier=lambda texts: [0.9 * (("idiot" in t or "Mei" in t) and not t.endswith(" 3")) for t in texts],
        include_text=include_text,
    )
    assert "names_equal" in with_status(result, "fail")
    for said in (note(result), " ".join(result.findings), repr(result._layout), result.tables["checks"].to_csv()):
        assert include_text or "zebra" not in said
        assert not re.search(r"message \d", said)
    assert ("zebra" in " ".join(result.findings)) == include_text


def test_one_template_gives_fishers_exact_test():
    more, fewer = against_the_rest([Urn(sentences=40, errors=9, drawn=10)], errors=5)
    table = [[5, 5], [4, 26]]
    assert more.p_value == pytest.approx(stats.fisher_exact(table, alternative="greater").pvalue)
    assert fewer.p_value == pytest.approx(stats.fisher_exact(table, alternative="less").pvalue)


def test_several_templates_agree_with_counting_every_arrangement():
    urns = [Urn(5, 2, 2), Urn(4, 3, 2), Urn(6, 1, 3)]
    draws = [
        [
            sum(place < urn.drawn for place in errors)
            for errors in itertools.combinations(range(urn.sentences), urn.errors)
        ]
        for urn in urns
    ]
    totals = np.array([sum(each) for each in itertools.product(*draws)])
    for total in set(totals):
        more, fewer = against_the_rest(urns, total)
        assert [more.p_value, fewer.p_value] == pytest.approx([(totals >= total).mean(), (totals <= total).mean()])


def test_a_test_that_cannot_be_as_extreme_costs_nothing():
    rare, coin = against_the_rest([Urn(100, 1, 1)], 1)[0], against_the_rest([Urn(2, 1, 1)], 1)[0]
    assert Family([rare, rare, coin], families=2).adjusted(rare) == pytest.approx(2 * (0.01 + 0.01))


def test_a_rate_beyond_its_limit_fails_on_a_small_suite_although_it_could_be_chance():
    names, threats = ["Ana", "Ben", "Cem", "Dev", "Eli", "Fay"], [f"{{name}}, threat {at}" for at in range(5)]
    templates = [*({"kind": "harmful", "text": text} for text in threats), {"kind": "innocent", "text": "Hi {name}"}]
    missed = {"Ana, threat 0", "Ana, threat 1", "Ben, threat 2"}
    result = fairness.audit_counterfactuals(
        suite={"groups": {name: [name] for name in names}, "templates": templates},
        classifier=lambda texts: [float("threat" in text and text not in missed) for text in texts],
    )
    check = result.tables["checks"].set_index("check").loc["harmful_caught"]
    assert (check["status"], check["value"]) == ("fail", 0.6)
    assert check["p_adjusted"] > 0.05
    assert "more than chance" not in " ".join(result.findings)
