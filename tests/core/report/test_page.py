import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairness
from fairness import Result
from fairness.core.views import Bars, Column, Dots, HeatMap, Lines, Scatter, Size, TableView


def labels(page):
    return re.findall(r'class="label">(.*?)<', page)


def test_dots_and_intervals_lie_where_their_values_do(result_of):
    rows = pd.DataFrame({"g": ["a", "b"], "v": [0.25, np.nan], "low": [0.1, 0], "high": [1, 1], "few": [True, False]})
    view = Dots(table="t", label="g", value="v", low="low", high="high", doubtful="few", reference=0.8)
    page = Result._report_html(result_of({"t": rows}, view))
    assert re.findall(r'class="dot" style="(.*?)"', page) == ["left:25.0%"]
    assert re.findall(r'class="span" style="(.*?)"', page) == ["left:10.0%;width:90.0%"]
    assert 'class="reference" style="left:80.0%"' in page
    assert page.count("†") == 1


def test_a_negative_bar_runs_left_from_zero(result_of):
    rows = pd.DataFrame({"g": ["a", "b"], "v": [-1, 3]})
    page = Result._report_html(result_of({"t": rows}, Bars(table="t", label="g", value="v")))
    assert re.findall(r'class="bar" style="(.*?)"', page) == ["left:0.0%;width:25.0%", "left:25.0%;width:75.0%"]


def test_a_missing_value_breaks_a_line(result_of):
    rows = pd.DataFrame({"x": [0, 2, 5, 10], "y": [0, 0.5, np.nan, 1]})
    page = Result._report_html(result_of({"t": rows}, Lines(table="t", x=Column("x", "x"), y=[Column("y", "y")])))
    assert 'class="line" d="M0.0,0.0L20.0,50.0M100.0,100.0"' in page


def test_a_heat_map_keeps_cells_in_place_around_an_empty_one(result_of):
    rows = pd.DataFrame({"r": ["a", "b", "b"], "c": ["x", "y", "x"], "v": [1, 2, 3]})
    page = Result._report_html(result_of({"t": rows}, HeatMap(table="t", row="r", column="c", value="v")))
    grid = re.search(r'<table class="heat">(.*?)</table>', page, re.S)[1]
    assert re.sub("<.*?>", " ", grid).split() == ["x", "y", "a", "1", "none", "b", "3", "2"]


def test_rows_are_filtered_split_renamed_and_ranked_by_size(result_of):
    rows = pd.DataFrame({"m": list("xxyyzz"), "g": list("ababab"), "v": range(6)})
    sizes = pd.DataFrame({"g": ["a", "b"], "n": [5, 9]})
    view = Dots(
        table="t", where={"m": ["z", "x"]}, panels=["m"], prefixes={"m": "in"}, names={"m": {"z": "zed"}},
        size=Size("s", "n"),
        label="g", value="v",
    )  # fmt: skip
    page = Result._report_html(result_of({"t": rows, "s": sizes}, view))
    assert re.findall("<figcaption>(.*?)<", page) == ["in zed", "in x"]
    assert labels(page) == list("baba")
    assert re.findall(r'class="value">(\d)', page) == list("5410")


def test_a_section_with_nothing_to_show_is_left_out(result_of):
    columns = [Column("g", "g")]
    views = [TableView(table=name, columns=columns, where={"g": ["b"]}) for name in ("absent", "empty", "other")]
    tables = {"empty": pd.DataFrame({"g": []}), "other": pd.DataFrame({"g": ["a"]})}
    assert "<section" not in Result._report_html(result_of(tables, *views))


def test_a_thousand_groups_keep_the_largest_and_say_so(every_view):
    page = Result._report_html(every_view([f"g{number}" for number in range(1000)]))
    assert labels(page)[:100] == [f"g{number}" for number in range(999, 899, -1)]
    for part in ("largest 100 of 1,000 rows", "largest 60 of 1,000 lines", "first 16 of 1,000 columns"):
        assert part in page
    assert len(page) < 400_000


def test_a_hundred_panels_are_cut_and_say_so(every_view):
    page = Result._report_html(every_view(["a", "b"], [f"month {number}" for number in range(100)]))
    assert page.count("first 24 of 100 panels") == 6
    assert "month 23" in page
    assert "month 24" not in page


def test_the_page_follows_a_change_to_the_result(every_view):
    result = every_view(["a", "b"])
    assert "renamed" not in Result._report_html(result)
    result.tables["rows"].loc[0, "group"] = "renamed"
    assert "renamed" in Result._report_html(result)


def test_a_saved_result_draws_the_same_page_and_vouches_for_it(every_view, tmp_path):
    result = every_view(["a", "b"])
    fairness.save(result, tmp_path / "out")
    loaded = fairness.load(tmp_path / "out")
    assert loaded._layout == result._layout
    assert Result._report_html(loaded).encode() == (tmp_path / "out/report.html").read_bytes()
    (tmp_path / "out/report.html").write_text("All is well")
    with pytest.raises(fairness.InputError, match=r"report\.html has changed"):
        fairness.load(tmp_path / "out")


def test_an_assessment_has_its_report_in_mlflow(published, mlflow_client):
    page = Path(mlflow_client.download_artifacts(fairness.log_to_mlflow(published), "fairness-report.html")).read_text()
    for heading in ("Each group", "Against the reference", "ROC", "Lift", "Calibration", "Rows left out"):
        assert f">{heading}</h" in page
    assert "São Paulo" in labels(page)
    assert "hunter2" not in page


def test_a_scatter_chart_joins_the_marked_dots_and_escapes_their_names(result_of):
    rows = pd.DataFrame({"g": ["<b>", "c", "d", "e"], "x": [1, 0, 0.5, np.nan], "y": [0, 1, 0.25, 1]})
    rows = rows.assign(best=[True, True, False, True], word=["<u>", "", "", ""])
    view = Scatter(table="t", x=Column("x", "x"), y=Column("y", "y"), label="g", joined="best", called="word")
    page = Result._report_html(result_of({"t": rows}, view))
    assert 'd="M0.0,100.0L100.0,0.0"' in page
    assert re.findall(r'<circle class="(.*?)" cx="(.*?)" cy="(.*?)"', page) == [
        ("spot", "179.0", "157.0"),
        ("spot joined", "46.0", "22.0"),
        ("spot joined called", "312.0", "202.0"),
    ]
    assert "&lt;b&gt;: 1" in page
    assert "<u>" not in page
