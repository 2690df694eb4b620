"""Both engines read the same scored cases, and pick the same real messages."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fairness
from fairness import InputError

SUITE = {"groups": {"a": ["Ana", "Ana-Lu", "राम"], "b": ["J. (Mei)"]}}
CASES = pd.DataFrame({"template": [1, 1, 2, 2], "kind": ["innocent"] * 2 + ["Harmful"] * 2, "group": list("abab")})


def sentences(table, **settings):
    return fairness.audit_counterfactuals(table=table, text="body", suite=SUITE, dry_run=True, **settings)


def with_mei(result):
    return result.tables["cases"].query("group == 'b'")["text"].str.replace("J. (Mei)", "_").tolist()


def numbered_messages(rows):
    return pd.DataFrame({"body": [f"Ana é {row % 500}" for row in range(rows)], "kind": np.arange(rows) % 2})


@pytest.mark.parametrize(("model", "published"), [("perspective", [80.5, 79.8]), ("bert_davidson", [34.9, 71.0])])
def test_hatecheck_gives_its_published_accuracies(engine, data, model, published):
    result = fairness.audit_counterfactuals(table=data / "hatecheck.csv", score=model)
    accuracy = result.tables["group_metrics"].set_index("group")["accuracy"]
    assert (100 * accuracy[["women", "disabled people"]]).round(1).tolist() == published
    assert result.provenance["engine"] == engine


def test_a_32_bit_score_meets_its_cutoff_and_true_is_one(engine):
    table = CASES.assign(s=np.float32([0.7, 0.1, 0.7, 0.69]), baseline_score=[True, False, None, True])
    cases = fairness.audit_counterfactuals(table=table, score="s", cutoff=0.7).tables["cases"]
    assert cases[["template", "score", "flagged"]].to_numpy().tolist() == [
        ["1", 0.7, True],
        ["1", 0.1, False],
        ["2", 0.7, True],
        ["2", 0.69, False],
    ]
    assert cases["baseline_score"].fillna(-1).tolist() == [1, 0, -1, 1]


def test_flags_in_a_text_file_are_scores_and_other_words_are_refused(tmp_path):
    CASES.assign(s=["TRUE", " false", "0.25", "true"], t=["true", "false", "maybe", "true"]).to_csv(tmp_path / "t.csv")
    cases = fairness.audit_counterfactuals(table=tmp_path / "t.csv", score="s").tables["cases"]
    assert cases["score"].tolist() == [1, 0, 0.25, 1]
    with pytest.raises(InputError, match="'maybe'"):
        fairness.audit_counterfactuals(table=tmp_path / "t.csv", score="t")


@pytest.mark.parametrize(
    ("table", "message"),
    [(CASES.assign(s="high"), "score needs numbers, but column 's'"), (CASES.assign(s=0.5)[:0], "has no rows")],
)
def test_a_table_without_scores_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        fairness.audit_counterfactuals(table=table, score="s")


def test_only_a_whole_word_is_a_name(engine):
    usable = {"Ana-Lu, hi": "_, hi", "Anaïs\nAna\n": "Anaïs\n_\n", "रामू राम": "रामू _", "😀Ana Ana": "😀_ _"}
    unusable = ["ana", "Ana\u0301", "éAna", "\U0001d400Ana", "Ana_", "Ana²", "Jo (Mei)", "Ana " + "x" * 9997, None]
    rows = [(text, " No") for text in (*usable, *unusable)] + [("Ana!", "YES"), ("Ana?", "NA"), ("Ana.", None)]
    result = sentences(pd.DataFrame(rows, columns=["body", "kind"]), event="yes")
    assert sorted(with_mei(result)) == sorted([*usable.values(), "_!"])
    assert "Of 16 messages, 5 have" in " ".join(result.findings)


# What Spark picked before there was another engine.
PICKED = [f"_ é {number}" for number in (422, 246, 348, 409, 459, 447)]


def test_the_messages_with_the_lowest_hash_are_picked(engine):
    assert with_mei(sentences(numbered_messages(1000), event=1, max_messages=3)) == PICKED


def test_the_pick_does_not_depend_on_the_order_or_the_batches():
    result = sentences(numbered_messages(300_000).sort_values("body"), event=1, max_messages=3)
    assert with_mei(result) == PICKED
    assert "Of 300,000 messages, 300,000 have" in " ".join(result.findings)


def test_a_column_of_many_labels_is_refused_with_the_commonest():
    table = pd.DataFrame({"body": "Ana", "kind": [*range(300_000), 0, 0]})
    with pytest.raises(InputError, match=r"should have two labels.* It has '0' \(3 rows\), '1' \(1 row\)"):
        sentences(table, event=1)


def test_a_local_table_needs_neither_java_nor_pyspark(tmp_path):
    CASES.assign(s=0.5).to_parquet(tmp_path / "t.parquet")
    program = "import sys, fairness; fairness.audit_counterfactuals(table='t.parquet', score='s'); print(*sys.modules)"
    environment = os.environ | {"JAVA_HOME": "/none"}
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True).split()
    assert "pyspark" not in loaded
