"""A row that `bad_rows=skip` leaves out is counted once, under its own value of `by`."""

import fairness

SOUND = "m,g,y,p,age\n" + "jan,a,0,0.2,30\njan,b,1,0.8,50\n" * 9 + "feb,a,0,0.2,30\nfeb,b,1,0.8,50\n" * 4


def assess(tmp_path, faulty, **settings):
    (tmp_path / "t.csv").write_text(SOUND + faulty)
    given = {"sensitive_variable": "g", "predicted_variables": "p", "by": "m", "checks": "excluded_share <= 15%"}
    result = fairness.assess_bias(tmp_path / "t.csv", read_options="bad_rows=skip", **given | settings)
    shares = dict(result.tables["checks"][["by_value", "value"]].to_numpy())
    return result, shares, result.tables["data_quality"].groupby("by_value")["rows_read"].sum().to_dict()


def test_rows_count_against_their_own_value_even_if_it_has_no_others(tmp_path, engine):
    faulty = "JAN ,a,0,err,30\njan,a\nmar,a,0,err,30\n"
    result, shares, read = assess(tmp_path, faulty, response="y", event=1, control_variable="age")
    assert shares == {"jan": 2 / 20, "feb": 0, "mar": 1}
    assert read == {"jan": 20, "feb": 8, "mar": 1}
    assert result.verdict == "fail"


def test_a_shifted_row_is_counted_once_and_could_be_any_values(tmp_path, engine):
    result, shares, read = assess(tmp_path, "Smith,feb,a,0,0.2,30\n" * 2)
    assert shares == {"jan": 2 / 20, "feb": 2 / 10}
    assert read == {"jan": 18, "feb": 8, "(missing)": 2}
    assert result.verdict == "fail"


def test_where_sets_aside_only_the_rows_that_it_can_judge(tmp_path, spark):
    faulty = "jan,a,0,err,10\njan,a,0,err,30\nfeb,a,0,0.2,old\n"
    assert assess(tmp_path, faulty, where="age IS NOT NULL AND age > 18")[2] == {"jan": 19, "feb": 9}


def test_rows_count_against_their_band(tmp_path, engine):
    assert assess(tmp_path, "jan,a,0,err,40\n", by="age", bands={"age": [40]})[2] == {"<40": 13, ">=40": 14}


def test_a_skipped_row_counts_its_frequency_where_that_can_be_read(tmp_path, engine):
    # The ages are the frequencies: 720 in jan and 320 in feb.
    faulty = "jan,a,0,err,9000.5\nfeb,a,0,0.2,many\nfeb,a,0,err,\nGrand total,,,,10040\n"
    result, shares, read = assess(tmp_path, faulty, frequency="age")
    assert read == {"jan": 9720, "feb": 322, "(missing)": 1}
    assert shares == {"jan": 9001 / 9721, "feb": 3 / 323}
    assert result.provenance["input"]["rows_read"] == 10043
    assert result.verdict == "fail"
