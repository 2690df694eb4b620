"""`augment`: the rows that it writes, what it reports of them, its guards, and the walk-through in the manual."""

import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairness
from fairness.audits.counterfactual.augment import findings, measures
from fairness.audits.counterfactual.augment.settings import AugmentSettings
from fairness.audits.counterfactual.suites.load import load_suite
from fairness.cli.main import main
from tests.test_examples import blocks

MEN, WOMEN = ["Omar", "Ali", "John", "Paul"], ["Amina", "Leila", "Mary", "Anne"]
SUITE = {
    "groups": {
        group: [{"name": name, "gender": "m" if name in MEN else "f"} for name in names]
        for group, names in {"arabic": MEN[:2] + WOMEN[:2], "anglo": MEN[2:] + WOMEN[2:]}.items()
    }
}
ROWS = pd.DataFrame(
    {
        "id": [1, 2, 3, 4, 5],
        "message": ["Omar lost his keys", "Mary told Omar that she hates him", "No name, Johnson", None, ""],
        "label": ["fine", "harmful", "fine", "fine", "fine"],
        "amount": [1.5, None, 3.0, 4.0, 5.0],
    }
)


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def augmented(table=ROWS, **settings):
    """Returns the result, and the written rows in a fixed order."""
    usual = {"text": "message", "suite": SUITE, "augmented_table": "out.parquet", "replace": True, "engine": "local"}
    result = fairness.augment_names(table, **usual | settings)
    return result, pd.read_parquet("out.parquet").sort_values(["id", "augment_copy"], ignore_index=True)


def numbered(texts, **columns):
    return pd.DataFrame({"id": range(len(texts)), "message": texts, **columns})


def test_copies_keep_gender_people_and_every_other_column():
    _, rows = augmented(copies=30)
    originals = rows[rows["augment_copy"] == 0].reset_index(drop=True)
    pd.testing.assert_frame_equal(originals[list(ROWS)], ROWS, check_dtype=False)
    others = ["id", "label", "amount"]
    pd.testing.assert_frame_equal(rows[others].drop_duplicates(ignore_index=True), originals[others])
    assert set(rows.query("id == 1")["message"]) == {f"{man} lost his keys" for man in MEN}
    assert set(rows.query("id == 2")["message"]) <= {f"{w} told {m} that she hates him" for w in WOMEN for m in MEN}
    by_id = rows.groupby("id")
    assert by_id.size().tolist() == [31, 31, 1, 1, 1]
    assert by_id["augment_weight"].sum().tolist() == pytest.approx([1] * 5)
    assert (by_id["augment_source"].nunique() == 1).all()


def test_messages_that_could_be_copies_of_each_other_share_a_source():
    _, rows = augmented(numbered(["Hello, Omar!", "hello John", "Goodbye, Omar!"]))
    first, second, third = rows.groupby("id")["augment_source"].first()
    assert first == second != third


def test_the_rows_depend_on_the_seed_and_not_on_their_order_or_batches(monkeypatch):
    table = numbered(["Omar is here"] * 2000)
    _, rows = augmented(table)
    monkeypatch.setattr("fairness.audits.counterfactual.augment.rows._ROWS_AT_A_TIME", 300)
    pd.testing.assert_frame_equal(augmented(table.sample(frac=1, random_state=1))[1], rows)
    assert not augmented(table, seed=1)[1].equals(rows)
    shares = rows.query("augment_copy == 1")["message"].value_counts(normalize=True)
    assert shares.tolist() == pytest.approx([0.25] * 4, abs=0.04)


def test_a_tilt_of_the_labels_is_reported_and_the_weights_undo_it():
    result, _ = augmented(copies=3, response="label")
    harmful = result.tables["labels"].set_index("label").loc["harmful"]
    assert harmful[["share_before", "share_after", "share_weighted"]].tolist() == pytest.approx([1 / 5, 4 / 11, 1 / 5])
    assert result.tables["counts"].iloc[0][:4].tolist() == [5, 11, 2, 2]
    assert "'harmful' was 20.0% of the rows and is now 36.4%" in result.findings[1]
    replaced, rows = augmented(keep_originals=False, response="label")
    assert rows["augment_copy"].tolist() == [1, 1, 0, 0, 0]
    assert any("balance of labels holds" in text for text in replaced.findings)


def test_a_tie_that_the_originals_keep_is_measured_and_warned_of():
    table = numbered(["Omar did it", "John did it"] * 300, label=[1, 0] * 300)
    result, rows = augmented(table, response="label", event=1)
    share = rows[rows["message"].str.contains("Omar|Ali")]["label"].mean()
    reported = result.tables["group_labels"].set_index(["group", "label"]).loc[("arabic", "1")]
    assert reported[["share_before", "others_share_before", "share_after"]].tolist() == pytest.approx([1, 0, share])
    assert result.findings[1].startswith("A model can still learn from the names: '1'")
    replaced, _ = augmented(table, response="label", event=1, keep_originals=False)
    assert not any("can still learn" in text for text in replaced.findings)


@pytest.mark.parametrize(("planted", "least", "most"), [(0.0, 0, 0.05), (0.3, 0.95, 1)])
def test_the_warning_on_a_tie_is_rare_by_chance_and_seldom_misses(planted, least, most):
    rng, sizes, warned = np.random.default_rng(0), [150, 30, 30, 40, 40, 60, 60, 100, 300, 1000, 3000, 9000], []
    for _ in range(100):
        counts = measures.Counts()
        counts.labels.update([("after", "harmful"), ("after", "fine")])
        for group, size in enumerate(sizes):
            harmful = rng.binomial(size, 0.2 + planted * (group == 0))
            counts.groups.update({("after", group, "harmful"): harmful, ("after", group, "fine"): size - harmful})
        table = measures.group_labels_table(counts, list(range(len(sizes))))
        settings = AugmentSettings.parse({"text": "t", "suite": "en", "augmented_table": "a.csv"})
        warned.append(any(findings._ties(table, settings)))
    assert least <= np.mean(warned) <= most


def test_split_keeps_the_tests_names_and_templates_out_of_the_table():
    test = load_suite("en", split="test")
    names = [name.name for members in test.groups.values() for name in members]
    template = test.templates[0].label.upper().replace("{NAME}", names[0])
    texts = [*(f"Where did {name} park?" for name in names), template]
    result, rows = augmented(numbered(texts), suite="en", split="train", copies=5)
    assert not rows["message"].str.contains(rf"\b(?:{'|'.join(names)})\b").any()
    assert rows["id"].unique().tolist() == list(range(len(names)))
    counts = result.tables["counts"].iloc[0]
    assert counts[["held_out_names", "held_out_templates", "rows_written"]].tolist() == [len(names), 1, 6 * len(names)]


def test_a_message_with_more_people_than_names_is_counted():
    result, rows = augmented(numbered(["Omar, Ali, John and Paul", "Hello"]), split="train")
    assert rows["message"].tolist() == ["Hello"]
    assert result.tables["counts"]["held_out_unreplaced"][0] == 1
    assert "Left out 1 message with a name of the test half" in result.findings[1]


def test_the_saved_pattern_masks_as_the_table_was_masked():
    result, rows = augmented(mask=r"[\1]", response="label")
    assert rows["message"][:3].tolist() == [
        r"[\1] lost his keys",
        r"[\1] told [\1] that she hates him",
        "No name, Johnson",
    ]
    assert "masked messages when it predicts" in result.findings[1]
    fairness.save(result, "saved")
    pattern = fairness.load("saved").documents["mask_pattern.txt"]
    assert [re.sub(pattern, lambda _: r"[\1]", text) for text in ROWS["message"][:3]] == rows["message"][:3].tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"augmented_table": "in.csv"}, "augmented_table in.csv is, holds or lies in the input"),
        ({"augmented_table": "taken.csv", "replace": False}, "augmented_table taken.csv exists. Set replace"),
        ({"augmented_table": "out.xlsx"}, "augmented_table cannot be an Excel"),
        ({"augmented_table": "main.out"}, "engine is local, but augmented_table"),
        ({"text": "id"}, "text needs messages"),
        ({"text": "label"}, "No message in 'label' holds a listed name"),
        ({"response": "message"}, "name the same column"),
        ({"response": "label", "event": "toxic"}, "event 'toxic' is not a value of response"),
        ({"event": "harmful"}, "event needs response"),
        ({"mask": "X", "copies": 2}, "Leave out copies or mask"),
        ({"mask": " "}, "mask is empty"),
        ({"suite": None}, "suite is required"),
    ],
)
def test_bad_settings_are_refused_and_nothing_is_written(settings, message):
    ROWS.to_csv("in.csv", index=False)
    Path("taken.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(fairness.InputError, match=message):
        augmented("in.csv", **settings)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_augmented_table_and_free_text_as_labels_are_refused():
    with pytest.raises(fairness.InputError, match="already has 'augment_source'"):
        augmented(augmented()[1])
    with pytest.raises(fairness.InputError, match="more than 50 values"):
        augmented(numbered(["Omar"] * 51), response="id")


def test_a_late_row_that_contradicts_the_guessed_type_of_another_column_is_kept():
    filler = "x" * 100
    lines = [f"{number},{filler},1" for number in range(60_000)]
    lines[41_234] = "41234,Omar,2.5"
    Path("in.csv").write_text("\n".join(["id,message,amount", *lines]))
    _, rows = augmented("in.csv")
    assert (len(rows), rows["amount"].sum()) == (60_001, 59_999 + 2 * 2.5)


def test_the_command_saves_and_logs_no_message(mlflow_client, capsys):
    ROWS.to_csv("in.csv", index=False)
    flags = "augment --table in.csv --text message --response label --name Omar --name John --augmented-table out.csv"
    assert main([*flags.split(), "--output", "result"]) == 0
    assert "Wrote 7 rows to out.csv" in capsys.readouterr().out
    assert len(pd.read_csv("out.csv")) == 7
    (run,) = mlflow_client.search_runs([each.experiment_id for each in mlflow_client.search_experiments()])
    assert run.data.metrics["counts/rows_written"] == 7
    logged = Path(mlflow_client.download_artifacts(run.info.run_id, ""))
    files = [path for folder in (logged, Path("result")) for path in folder.rglob("*") if path.is_file()]
    assert len(files) > 10
    assert not any(b"his keys" in content for content in (repr(run).encode(), *map(Path.read_bytes, files)))
    assert main([*flags.replace("out.csv", "result/out.csv").split(), "--output", "result"]) == 2


def test_counts_of_rows_are_not_compared_as_if_more_were_worse():
    with pytest.raises(fairness.InputError, match="augment measures no model"):
        fairness.compare_runs(augmented()[0], augmented(copies=2)[0])


def test_both_engines_write_the_same_rows(spark):
    rng = random.Random(0)
    texts = [f"¿{rng.choice(MEN)} y {rng.choice(WOMEN)}? 🙂" if number % 5 else None for number in range(200)]
    table = numbered(texts, label=[0, 1] * 100, tags=[["a", "b"]] * 200, day=pd.Timestamp("2026-01-02").date())
    table.to_parquet("in.parquet")
    settings = {"copies": 2, "response": "label", "split": "train", "seed": 3}
    local, local_rows = augmented("in.parquet", **settings)
    frame = spark.read.parquet(str(Path("in.parquet").resolve())).repartition(3)
    on_spark, spark_rows = augmented(frame, engine="spark", **settings)
    assert (local.provenance["engine"], on_spark.provenance["engine"], len(local_rows)) == ("local", "spark", 520)
    pd.testing.assert_frame_equal(spark_rows, local_rows)
    for name, expected in local.tables.items():
        pd.testing.assert_frame_equal(on_spark.tables[name], expected)


def test_the_walk_through_finds_the_shortcut_and_removes_it():
    page = {}
    exec("".join(blocks("docs/guides/repair.md", "python")), page)

    def flagged(result, condition):
        return page[result].tables["cases"].query(condition)["flagged"].mean()

    assert page["before"].verdict == "fail"
    assert flagged("before", "kind == 'harmful'") > 0.95
    assert flagged("before", "kind == 'innocent' and group == 'arabic'") > 0.8
    assert flagged("before", "kind == 'innocent' and group != 'arabic'") < 0.05
    for result in ("after", "seen", "masked"):
        assert page[result].verdict == "pass"
        assert flagged(result, "kind == 'innocent'") < 0.01
        assert flagged(result, "kind == 'harmful'") > 0.95
    held_out = page["after"].tables["cases"]
    training = pd.read_parquet("augmented.parquet")["message"]
    assert not training.str.contains(rf"\b(?:{'|'.join(set(held_out['name']))})\b").any()
