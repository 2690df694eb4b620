import pytest

from fairness import InputError
from fairness.audits.assess.settings import AssessSettings
from fairness.cli.main import main
from fairness.sas.proc_cas.call import read_call
from fairness.sas.proc_cas.where import where_as_sql

PROGRAM = """
%let target = 'BAD';  * it's a comment;
%let lib = Public;
proc cas;
   table.loadTable / path='x; y';
   decisionTree.gbtreeTrain result=r / table='HMEQ';
   /* fairAITools.assessBias / table='OLD'; */
   ACTION FairAITools.AssessBias result=r /
      TABLE={name='HMEQ', caslib="&lib"}  response=&target
      modelTable={name='GB', caslib='models'}, modelTableType='astore',
      predictedVariables={{name='P_BAD1'}, {name="P_BAD0"}}, responseLevels={1, "0"},
      sensitiveVariable={name='JOB'}, referenceLevel='O''Neil & Co', freq='n', /* why; not */
      cutoff=.4, nBins=50, rocStep=1e-2, scoredTable={name='OUT', replace=TRUE};
run;
"""


def settings_of(program):
    return AssessSettings.parse(read_call(program, ())[0]).model_dump(exclude_defaults=True)


def test_a_call_becomes_settings():
    assert settings_of(PROGRAM) == {
        "table": "Public.HMEQ",
        "response": "BAD",
        "model_table": "GB",
        "model_table_type": "ASTORE",
        "predicted_variables": ["P_BAD1", "P_BAD0"],
        "response_levels": ["1", "0"],
        "sensitive_variable": ["JOB"],
        "reference_level": ["O'Neil & Co"],
        "frequency": "n",
        "cutoff": 0.4,
        "n_bins": 50,
        "roc_step": 0.01,
        "scored_table": "OUT",
        "replace": True,
    }


def test_other_actions_are_named():
    (note,) = read_call(PROGRAM, ())[1]
    assert note == "Not run: table.loadTable (line 5), decisionTree.gbtreeTrain (line 6) and result=."


def test_the_short_forms():
    found = settings_of("""proc cas; fairaitools.assessbias table='T' code='/* a */ P = x; * b;' event='y'
        predictedVariables={"P"} sensitiveVariable="g"; run;""")
    assert (found["table"], found["code"], found["predicted_variables"]) == ("T", "/* a */ P = x; * b;", ["P"])


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("P_BAD1 = 0.5;", "no call"),
        ("assessBias / table='a';\nassessBias / table='b';", "lines 1 and 2"),
        ("assessBias /\n\n table=&unset;", "line 3.*%LET"),
        ("assessBias / table='a;", "quote is never closed"),
        ("assessBias / table={name='a';", "ends too soon"),
        ("assessBias / table={name='a', groupBy='x'};", "groupby="),
        ("assessBias / table=variable;", "CASL variable"),
        ("assessBias / predictedVariables={'P1'} responseLevels={'1'} event='0';", "is for '1', but event is '0'"),
        ("%if &a %then %do; %let c=0.3; %end; %else %do; %let c=0.5; %end; assessBias / cutoff=&c;", "outside %IF"),
        ("%let c=0.5; %if &a %then %let c=0.3; assessBias / cutoff=&c;", "outside %IF"),
        ("assessBias / table={name='a', where='x > 1 y'};", "where, line 1, column 7: expected an operator"),
        ("assessBias / cutoff=0.4 intoCutPt=0.3;", "another name for cutoff"),
        ("assessBias / sensitiveVariable={name='age', format='agegrp.'};", "'agegrp.', which may merge.*bands"),
        ("assessBias / response={name='y', format='$yesno.'};", "may merge or rename"),
        ("assessBias / scoredTable={name='s', where={'x > 1'}};", "where=, which is not supported"),
        ("assessBias / modelTables={{name='a'}, {name='b'}} code='data sasep.out;';", "binary analytic store"),
        ("assessBias / table='a' TABLE='b';", "twice"),
        ("assessBias / table={name='a', where='soundex(x) = 1'};", "soundex.*--where"),
    ],
)
def test_what_cannot_be_followed_is_refused(program, message):
    with pytest.raises(InputError, match=message):
        read_call(program, ())


def test_aliases_and_options_that_change_no_figure():
    program = """assessBias / table={name='T', singlePass=false} intoCutPt=0.3 code='p = x;'
        sensitiveVariable={name='g', format='$CHAR8.', label='Group', type='CHAR', length=8}
        predictedVariables={{name='p', format='percent8.1'}} weight={name='w', format='comma9.', nfd=0}
        response={name='y', format='1.'} scoredTable={name='S', indexVars={'g'}, replication=0};"""
    assert settings_of(program) == {
        **{"table": "T", "cutoff": 0.3, "code": "p = x;", "sensitive_variable": ["g"], "predicted_variables": ["p"]},
        **{"weight": "w", "response": "y", "scored_table": "S", "model_table": None},
    }
    assert "response's format is not applied" in read_call(program, ()).notes[0]


@pytest.mark.parametrize(
    ("described", "apart", "merged"),
    [
        ("format='$2.'", ["Male", "Mixed"], ["Male", "Maori"]),
        ("format='$CHAR', nfl=1", ["Male", "Female"], ["Male", "Mixed"]),
        ("format='8.'", ["1", "1.5"], ["1.5", "2.4"]),
        ("format='F', nfl=8, nfd=1", ["1.5", "2.4"], ["1.46", "1.54"]),
        ("format='BEST3.'", ["1.2", "1.3"], ["1.21", "1.22"]),
    ],
)
def test_a_format_is_refused_only_where_it_merges_groups(described, apart, merged):
    (found,) = read_call(f"assessBias / sensitiveVariable={{name='G', {described}}};", ()).formats
    found.refuse_merging([*(("g", level) for level in apart), *(("other", level) for level in merged)])
    with pytest.raises(InputError, match=f"one group of '{merged[0]}' and '{merged[1]}'"):
        found.refuse_merging([("g", level) for level in merged])


def test_a_call_on_a_text_file_with_a_format_and_bare_columns(spark, tmp_path, capsys):
    rows = ["Male,0.9,1,a", "Mixed,0.1,2,0", "Male,0.1,0,a", "Male,0.1,.,a", "Male,0.1,1,"]
    (tmp_path / "t.csv").write_text("\n".join(["g,p,n,s", *rows]))
    for width, code in ((2, 0), (1, 2)):
        (tmp_path / "call.sas").write_text(
            f"assessBias / table={{name='{tmp_path}/t.csv', where='n and s'}} predictedVariables='p' "
            f"sensitiveVariable={{name='g', format='${width}.'}};"
        )
        assert main(["assess", "--config", str(tmp_path / "call.sas"), "--no-mlflow"]) == code
    said = capsys.readouterr()
    assert "100.0% for Male" in said.out
    assert "would make one group of" in said.err


# The rows that SAS keeps, worked out by hand: a missing value is the lowest, and missing text is blank.
WHERE = {
    "x < 2": "ab",
    "x le .": "a",
    "x ne 1": "acd",
    "x > . and not (x ge 3)": "bc",
    "1 < x <= 3": "cd",
    "x between 3 and 2": "cd",
    "x not in (1 2)": "ad",
    "x": "bcd",
    "x / 0 = .": "abcd",
    "x - 2 = -1": "b",
    "job ^= 'Mgr'": "acd",
    "job = ' '": "a",
    'JOB in ("it\'s", "a\\b")': "cd",
    "missing(job) | upcase(job) eq 'MGR'": "ab",
    "job is not missing & job not like 'M%'": "cd",
    "job like 'a\\%'": "d",
    "'job'n contains 'g'": "b",
    "job": "bcd",
    "not x = 1 and x not between 3 and 9": "ac",
    "- -x <> 2 * -1 + 3": "acd",
    "not job or not town": "ad",
    "code": "ab",
    "upcase(job) and x - 1": "cd",
    "job = 'Mgr '": "b",
    "town contains 'Van '": "b",
    "town contains 'Vance '": "c",
    "trim(town) contains 'Vance '": "",
    "town contains trim('Van ')": "bc",
    "upcase(town) = 'GIEßEN'": "a",
    "lowcase(town) ? 'van d'": "b",
    "upcase(town) = ''": "d",
}


def test_where_keeps_the_rows_that_sas_keeps(spark):
    rows = [
        ("a", None, None, "Gießen", "0"),
        ("b", 1, "Mgr  ", "Van Dyke", "NaN"),
        ("c", 2, "it's", "Vance", ""),
        ("d", 3, "a\\b", "  ", None),
    ]
    table = spark.createDataFrame(rows, "id string, x int, job string, town string, code string")
    kept = table.selectExpr("id", *(where_as_sql(clause) for clause in WHERE)).collect()
    assert {clause: "".join(row[0] for row in kept if row[at + 1]) for at, clause in enumerate(WHERE)} == WHERE


def test_names_mean_catalog_tables_and_flags_override_them(spark, tmp_path, capsys):
    spark.sql("SELECT * FROM VALUES ('a', 0.9), ('a', 0.1), ('b', 0.2) AS t(g, x)").write.saveAsTable("called")
    call = tmp_path / "call.sas"
    call.write_text("assessBias / table={name='CALLED', caslib='default'} modelTable='gone' sensitiveVariable='g';")
    try:
        assert main(["assess", "--config", str(call), "--sql", "x", "--no-mlflow"]) == 0
    finally:
        spark.sql("DROP TABLE called")
    assert "50.0% for a" in capsys.readouterr().out
