import os

from fairness.cli.quick_start import quick_start


def jvm_options(table):
    with quick_start(str(table), logs_to_mlflow=False):
        return os.environ.get("SPARK_SUBMIT_OPTS")


def test_only_a_small_file_gets_a_brief_jvm_and_the_users_options_win(tmp_path, monkeypatch):
    monkeypatch.delenv("SPARK_SUBMIT_OPTS", raising=False)
    (tmp_path / "small.csv").write_bytes(b"x")
    (tmp_path / "large.csv").write_bytes(b"x" * 3_000_000)
    tables = [tmp_path / "small.csv", tmp_path / "large.csv", tmp_path, "risk.loans"]
    assert list(map(jvm_options, tables)) == ["-XX:TieredStopAtLevel=1", None, None, None]
    monkeypatch.setenv("SPARK_SUBMIT_OPTS", "-Dmine=1")
    assert jvm_options(tables[0]) == "-Dmine=1"
