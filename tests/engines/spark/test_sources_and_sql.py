"""What only Spark reads: catalogs, its DataFrames and its other formats, and tables under a user's SQL."""

import pandas as pd
import pytest

import fairness
from fairness.engines.spark.read import read_table
from fairness.tables.request import ReadRequest
from tests.engines.test_reading import COUNTS, LOANS, counts

pytestmark = pytest.mark.usefixtures("spark")


def test_orc(tmp_path):
    LOANS.to_orc(tmp_path / "loans.orc")
    assert counts(tmp_path / "loans.orc") == COUNTS


def test_an_unknown_table_or_format_is_bad_input(tmp_path):
    with pytest.raises(fairness.InputError, match="no_such_table"):
        counts("no_such_table")
    LOANS.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(fairness.InputError, match="check format and read_options"):
        counts(tmp_path / "t.csv", format="xyz")


def spark_loans(spark):
    rows = [(group, int(y), None if pd.isna(p) else float(p)) for group, y, p in LOANS.to_numpy()]
    return spark.createDataFrame(rows, "group string, y int, p double")


def test_catalog_table(spark, tmp_path):
    LOANS.to_parquet(tmp_path / "loans.parquet")
    spark.sql(f"CREATE TABLE reading_loans USING parquet LOCATION '{tmp_path}'")
    try:
        assert counts("default.reading_loans") == COUNTS
    finally:
        spark.sql("DROP TABLE reading_loans")


def test_spark_frame_with_odd_column_names(spark):
    frame = spark_loans(spark).toDF("home.`region`", "Did default?", "P(default=1)")
    names = {"sensitive_variable": "home.`region`", "response": "did DEFAULT?", "predicted_variables": "P(default=1)"}
    assert counts(frame, **names) == COUNTS


def test_pandas_frame_with_where_and_columns_that_spark_lacks():
    frame = pd.concat([LOANS.assign(year=2024), LOANS.assign(year=2023, p=0.0)])
    frame = frame.astype({"group": "category", "y": "uint8"}).assign(unused=object())
    assert counts(frame, where="YEAR = 2024") == COUNTS


def test_csv_where_compares_numbers_and_codes_keep_their_zeros(tmp_path):
    path = tmp_path / "codes.csv"
    path.write_text("group,y,p,age\n01,1,0.9,100\n1,0,0.9,30\n1,1,0.1, 40\n01,0,0.1,9\n1,0,0.1,NA\n")
    assert counts(path, where="age >= 30") == {"01": [1, 0, 0, 0], "1": [0, 1, 0, 1]}


def test_partitioned_folder(tmp_path):
    LOANS.assign(year=[1, 2] * 4).to_parquet(tmp_path, partition_cols=["year"])
    (tmp_path / "_SUCCESS").touch()
    assert read_table(str(tmp_path)).where("year = 2").frame.count() == 4


def test_sql_sees_whole_numbers_of_a_csv_as_whole(tmp_path):
    extra = LOANS.assign(zip=10001)
    pd.concat([LOANS.assign(zip=20002), extra]).to_csv(tmp_path / "t.csv", index=False)
    assert counts(tmp_path / "t.csv", where="zip not like '%01'") == COUNTS


def test_any_format_of_sparks_is_read_with_its_options(spark, tmp_path):
    (tmp_path / "rows.dat").write_text("one|two|three")
    table = read_table(str(tmp_path / "rows.dat"), ReadRequest("text", {"lineSep": "|"}))
    assert [row.value for row in table.frame.collect()] == ["one", "two", "three"]


def test_spark_substitutes_nothing_in_a_users_sql(spark):
    table = read_table(pd.DataFrame({"k": ["${x}", "", "a\\${env:HOME}"], "${x}": [1, 2, 3]}))
    conditions = {"k = '${x}'": 1, '/* it\'s */ k = "${x}"': 1, r"k = r'a\${env:HOME}'": 3, "`${x}` = 2": 2}
    for condition, number in conditions.items():
        assert [row[1] for row in table.where(condition).frame.collect()] == [number]
    frame = pd.DataFrame({"${g}": ["${x}", "b"]})
    result = fairness.assess_bias(frame, sensitive_variable="${g}", sql="if(`${g}` = '${x}', 0.75D, 0.25D) AS p")
    assert dict(result.tables["group_metrics"][["level", "mean_prediction"]].to_numpy()) == {"${x}": 0.75, "b": 0.25}
