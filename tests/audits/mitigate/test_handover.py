"""The recommended model in a result, in a saved folder and in MLflow."""

import pickle
import subprocess
import sys

import mlflow
import pytest
import xgboost
from sklearn.linear_model import LogisticRegression

import fairness
from fairness.audits.mitigate import fitting
from fairness.cli.main import main
from tests.audits.mitigate.applicants import FEATURES, NUMBERS, SETTINGS, applicants, pipeline, search, trained

ROWS = applicants()


@pytest.fixture(scope="module")
def result():
    return search(ROWS, trained(pipeline()))


def test_a_folder_keeps_the_model_and_nothing_unpickles_it_unasked(result, tmp_path, mlflow_client, monkeypatch):
    fairness.save(result, tmp_path / "saved")
    with monkeypatch.context() as patch:
        patch.setattr(pickle, "loads", lambda _: pytest.fail("The model was unpickled."))
        loaded = fairness.load(tmp_path / "saved")
        fairness.save(loaded, tmp_path / "saved")
        assert main(["log", str(tmp_path / "saved")]) == 0
        assert loaded._repr_html_()
    assert (loaded.model.predict_proba(ROWS[FEATURES]) == result.model.predict_proba(ROWS[FEATURES])).all()
    (tmp_path / "saved/model.pkl").write_bytes(b"other")
    with pytest.raises(fairness.InputError, match=r"model\.pkl has changed"):
        fairness.load(tmp_path / "saved")


def test_assess_loads_the_logged_model_which_is_not_registered(result, mlflow_client):
    logged = mlflow_client.get_run(fairness.log_to_mlflow(result))
    uri, cutoff = logged.data.tags["fairness.recommended_model"], result._fitted.details["cutoff"]
    expected = result.model.predict_proba(ROWS[FEATURES])
    groups = fairness.assess_bias(ROWS, model_table=uri, cutoff=cutoff, **SETTINGS).tables["group_metrics"]
    assert groups["selection_rate"].tolist() == pytest.approx(
        (ROWS.assign(s=expected[:, 1] >= cutoff)).groupby("group")["s"].mean().tolist()
    )
    assert mlflow.pyfunc.load_model(uri).predict(ROWS[FEATURES]) == pytest.approx(expected)
    assert any(f"cutoff {cutoff!r}" in text for text in result.findings)
    assert not mlflow_client.search_registered_models()


@pytest.mark.filterwarnings("ignore")
def test_a_model_from_mlflow_that_was_trained_on_an_array(mlflow_client, tmp_path, capsys):
    model = xgboost.XGBClassifier(n_estimators=30, max_depth=2).fit(ROWS[NUMBERS].to_numpy(), ROWS["repaid"])
    uri = mlflow.xgboost.log_model(model, name="current", pip_requirements=[]).model_uri
    mlflow.end_run()
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    flags = [f"--{name}={value}".replace("_", "-") for name, value in SETTINGS.items()] + ["--table=rows.csv"]
    inputs = [f"--features={name}" for name in NUMBERS]
    assert (
        main(["mitigate", *flags, *inputs, f"--model-table={uri}", "--methods=drop_features", "--max-loss=0.03"]) == 0
    )
    given = " ".join(capsys.readouterr().out.split()).partition("Assess it with ")[2].split()[:4]
    assert main(["assess", *flags, *given, "--no-mlflow", "--check=disparate_impact >= 0.9"]) == 0


def test_a_model_too_large_to_hold_is_fitted_again(result, monkeypatch):
    monkeypatch.setattr(fitting.Fitter.attempt, "__defaults__", (None, 0))
    again = search(ROWS, trained(pipeline()))
    assert (again.model.predict_proba(ROWS[FEATURES]) == result.model.predict_proba(ROWS[FEATURES])).all()


def test_without_a_recommended_refit_there_is_no_model(tmp_path):
    result = search(ROWS, trained(LogisticRegression(), ["income", "debt"]))
    fairness.save(result, tmp_path / "saved")
    assert result.model is fairness.load(tmp_path / "saved").model is None
    assert not (tmp_path / "saved/model.pkl").exists()


@pytest.mark.slow
def test_a_reductions_model_loads_without_this_package(tmp_path):
    rows = applicants()
    model = pipeline(categories=["channel", "group"]).fit(rows[[*FEATURES, "group"]], rows["repaid"])
    result = search(rows, model, methods="reduction", max_loss=0.5)
    assert result._fitted.details["cutoff"] is None
    fairness.save(result, tmp_path / "saved")
    rows.to_pickle(tmp_path / "rows.pkl")
    program = """
import sys, pandas as pd
sys.modules["fairness"] = sys.modules["fairlearn"] = None
print(pd.read_pickle("saved/model.pkl").predict_proba(pd.read_pickle("rows.pkl").drop(columns="repaid"))[:, 1].mean())
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assessed = fairness.assess_bias(rows, model_table=tmp_path / "saved/model.pkl", **SETTINGS)
    assert float(printed) == pytest.approx(assessed.tables["overall"]["mean_prediction"][0])
