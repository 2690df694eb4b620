"""`mlflow.models.evaluate` with the evaluator `fairness`, on a real store. Expected figures come from pandas."""

import re
import subprocess
import sys

import joblib
import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.models import MetricThreshold
from mlflow.models.evaluation import EvaluationResult
from mlflow.models.evaluation.validation import ModelValidationFailedException
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import fairness
from fairness.cli.demo_loans import fit_model, make_loans

pytestmark = [
    pytest.mark.usefixtures("mlflow_client"),
    # MLflow's own evaluators and its import hooks warn.
    pytest.mark.filterwarnings("ignore::UserWarning:mlflow", "ignore::FutureWarning", "ignore::ImportWarning"),
    pytest.mark.filterwarnings("ignore:the load_module:DeprecationWarning"),
]
CONFIG = {"sensitive_variable": "sex", "event": 1}
GAP, AUC = "bias/sex/demographic_parity", "overall/auc"


def make_rows(count):
    random = np.random.default_rng(3)
    sex = random.choice(["F", "M"], count)
    x = random.normal(size=count) + (sex == "M")
    p = 1 / (1 + np.exp(-x))
    return pd.DataFrame({"sex": sex, "x": x, "y": (random.random(count) < p).astype(int), "p": p})


ROWS = make_rows(600)
INPUTS = ROWS.drop(columns="p")
FITTED = LogisticRegression().fit(ROWS[["x"]], ROWS["y"])


def gap(selected, rows=ROWS):
    rates = pd.Series(np.asarray(selected)).groupby(rows["sex"]).mean()
    return pytest.approx(rates.max() - rates.min())


def evaluate(model=None, data=ROWS, **arguments):
    usual = {"targets": "y", "model_type": "classifier", "evaluators": "fairness", "evaluator_config": CONFIG}
    return mlflow.models.evaluate(model, data, **usual | arguments)


def probability(rows):
    return 1 / (1 + np.exp(-rows["x"]))


@pytest.fixture(scope="module")
def model_folder(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("model") / "model")
    mlflow.sklearn.save_model(FITTED, folder, pip_requirements=[], serialization_format="cloudpickle")
    return folder


def test_a_static_dataset_gets_the_usual_keys_and_the_report(mlflow_client, tmp_path):
    result = evaluate(predictions="p")
    assert result.metrics[GAP] == gap(ROWS["p"] >= 0.5)
    run = mlflow_client.get_run(result.run_id)
    usual = fairness.log_to_mlflow(fairness.assess_bias(ROWS, **CONFIG, response="y", predicted_variables="p"))
    assert run.data.metrics == result.metrics == mlflow_client.get_run(usual).data.metrics
    assert run.info.status == "FINISHED"
    report = mlflow.artifacts.load_text(result.artifacts["fairness_report"].uri)
    assert "<svg" in report
    result.save(tmp_path / "saved")
    assert EvaluationResult.load(tmp_path / "saved").artifacts["fairness_report"].content == report
    assert list(ROWS) == ["sex", "x", "y", "p"]


@pytest.mark.parametrize("load", [str, mlflow.pyfunc.load_model])
def test_a_logged_classifier_is_asked_for_probabilities_and_never_sees_the_sensitive_column(model_folder, load):
    metrics = evaluate(load(model_folder), INPUTS, evaluator_config=CONFIG | {"cutoff": 0.7}).metrics
    expected = FITTED.predict_proba(ROWS[["x"]])[:, 1]
    assert metrics[GAP] == gap(expected >= 0.7)
    assert metrics[AUC] == pytest.approx(roc_auc_score(ROWS["y"], expected))


def test_beside_the_default_evaluator_with_a_logged_model(mlflow_client):
    logged = mlflow.sklearn.log_model(FITTED, name="m", pip_requirements=[], serialization_format="cloudpickle")
    config = {"default": {"log_model_explainability": False}, "fairness": CONFIG | {"table": INPUTS}}
    both = {"evaluators": ["default", "fairness"], "evaluator_config": config}
    metrics = evaluate(logged.model_uri, INPUTS, feature_names=["x"], **both).metrics
    assert metrics["overall/accuracy"] == pytest.approx(metrics["accuracy_score"])
    assert metrics[AUC] == pytest.approx(metrics["roc_auc"])
    assert GAP in {metric.key for metric in mlflow_client.get_logged_model(logged.model_id).metrics}


def test_a_function_is_called_once_with_its_features():
    calls = []

    def model(rows):
        calls.append(list(rows))
        return pd.DataFrame({"risk": probability(rows), "reason": "x"})

    result = evaluate(model, INPUTS, predictions="risk", evaluator_config=CONFIG | {"features": "x"})
    assert (result.metrics[GAP], calls) == (gap(ROWS["p"] >= 0.5), [["x"]])


def test_a_function_scores_a_table_that_is_not_in_memory():
    INPUTS.to_parquet("rows.parquet")
    config = CONFIG | {"table": "rows.parquet"}
    result = evaluate(probability, INPUTS.head(), feature_names=["x"], evaluator_config=config)
    assert result.metrics[GAP] == gap(ROWS["p"] >= 0.5)


def test_a_custom_pyfunc_gets_the_columns_of_its_signature(tmp_path):
    signature = mlflow.models.infer_signature(ROWS[["x"]])
    mlflow.pyfunc.save_model(
        tmp_path / "model",
        python_model=lambda model_input: 1 / (1 + np.exp(-model_input.sum(axis=1))),
        signature=signature,
        pip_requirements=[],
    )
    assert evaluate(str(tmp_path / "model"), INPUTS).metrics[GAP] == gap(ROWS["p"] >= 0.5)


def test_a_regressor_with_whole_amounts_and_numpy_data():
    data, amounts = np.column_stack([ROWS["sex"] == "M", ROWS["x"]]), (100 * ROWS["p"]).to_numpy()
    arguments = {"model_type": "regressor", "feature_names": ["male", "x"], "targets": amounts}
    result = evaluate(
        lambda rows: rows[:, 1].round(), data, **arguments, evaluator_config={"sensitive_variable": "male"}
    )
    assert result.metrics["overall/mae"] == pytest.approx(np.abs(amounts - data[:, 1].round()).mean())


@pytest.mark.parametrize("kind", [int, float])
@pytest.mark.parametrize("way", ["function", "static", "named"])
def test_labels_are_never_read_as_probabilities(way, kind):
    labels = (ROWS["p"] >= 0.5).astype(kind)
    config = CONFIG | {"event": 0} | ({"predicted_variables": "p"} if way == "named" else {})
    if way == "function":
        result = evaluate(lambda _: labels, INPUTS, evaluator_config=config)
    else:
        result = evaluate(data=ROWS.assign(p=labels), predictions="p", evaluator_config=config)
    assert result.metrics["overall/selection_rate"] == pytest.approx((labels == 0).mean())
    assert result.metrics["overall/accuracy"] == pytest.approx((labels == ROWS["y"]).mean())


@pytest.mark.parametrize("kind", [int, bool, str])
def test_a_cutoff_is_refused_for_labels_and_applied_to_a_whole_score(kind):
    rows = ROWS.assign(y=ROWS["y"].astype(kind), p=(ROWS["p"] >= 0.5).astype(int).astype(kind))
    config = CONFIG | {"event": kind(1), "cutoff": 0.2}
    with pytest.raises(fairness.InputError, match="labels, so cutoff cannot be applied"):
        evaluate(data=rows, predictions="p", evaluator_config=config)
    with pytest.raises(fairness.InputError, match="labels, so cutoff cannot be applied"):
        evaluate(lambda _: rows["p"], rows.drop(columns="p"), evaluator_config=config)
    points = (100 * ROWS["p"]).astype(int)
    config |= {"score": "points", "higher_score_means": "event", "cutoff": 20}
    assert evaluate(lambda _: points, rows, evaluator_config=config).metrics[GAP] == gap(points >= 20)


def test_labels_in_a_file_are_refused_where_they_would_be_inverted():
    rows = ROWS.assign(p=(ROWS["p"] >= 0.5).astype(int))
    rows.to_parquet("rows.parquet")
    config = CONFIG | {"table": "rows.parquet"}
    assert evaluate(data=rows, predictions="p", evaluator_config=config).metrics[GAP] == gap(rows["p"])
    with pytest.raises(fairness.InputError, match="would be read as probabilities"):
        evaluate(data=rows, predictions="p", evaluator_config=config | {"event": 0})


def test_thresholds_and_checks_are_gates(mlflow_client):
    def passes(key, threshold, **settings):
        result = evaluate(predictions="p", evaluator_config=CONFIG | settings)
        assert mlflow_client.get_run(result.run_id).data.metrics.get(key) == result.metrics.get(key)
        try:
            mlflow.validate_evaluation_results({key: threshold}, result)
        except ModelValidationFailedException:
            return False
        return True

    # The gap is about 0.35, and its interval about 0.07 to either side.
    assert passes(GAP, MetricThreshold(threshold=0.5, greater_is_better=False))
    assert not passes(GAP, MetricThreshold(threshold=0.1, greater_is_better=False))
    gate = "fairness/passed", MetricThreshold(threshold=1, greater_is_better=True)
    assert passes(*gate, checks="demographic_parity <= 0.6")
    assert not passes(*gate, checks="demographic_parity <= 0.1")
    assert passes(*gate, checks="demographic_parity <= 0.35")
    assert not passes(*gate, checks="demographic_parity <= 0.35", strict=True)
    assert not passes(*gate)


def test_a_second_evaluation_in_a_run_has_its_own_report_and_gate(mlflow_client):
    with mlflow.start_run():
        for limit in (0.6, 0.1):
            result = evaluate(predictions="p", evaluator_config=CONFIG | {"checks": f"demographic_parity <= {limit}"})
    assert result.artifacts["fairness_report"].uri.endswith("/fairness-2-report.html")
    assert mlflow_client.get_run(result.run_id).data.metrics["fairness/passed"] == 0


@pytest.mark.parametrize(
    ("evaluators", "config", "message"),
    [
        ("fairness", None, "needs settings"),
        (["fairness", "default"], None, "needs settings"),
        (None, {"fairness": {}}, "needs settings"),
        (None, {"fairness": {"event": 1}}, "sensitive_variable is required"),
        (None, {"fairnes": CONFIG}, "is not a setting"),
        (None, {"default": {}, **CONFIG}, "needs settings"),
        (None, {"sensitve_variable": "sex"}, "sensitive_variable"),
        ("fairness", CONFIG | {"pos_label": 1}, "is not a setting"),
        ("fairness", CONFIG | {"sensitive_variable": "race"}, "race"),
        ("fairness", CONFIG | {"task": "regression"}, "contradicts model_type"),
        ("fairness", CONFIG | {"checks": "parity <= 0.1"}, "unknown metric"),
    ],
)
def test_a_mistake_is_an_error_and_never_a_skip(evaluators, config, message):
    with pytest.raises(fairness.InputError, match=message):
        evaluate(data=ROWS.assign(p=ROWS["y"]), predictions="p", evaluators=evaluators, evaluator_config=config)


@pytest.mark.parametrize(
    ("config", "is_active"),
    [(None, False), ({"metric_prefix": "a"}, False), ({"default": {}}, False), ({"fairness": CONFIG}, True)],
)
def test_without_evaluators_it_runs_only_if_configured(config, is_active):
    rows = ROWS.assign(p=ROWS["y"])
    metrics = evaluate(data=rows, predictions="p", evaluators=None, evaluator_config=config).metrics
    assert (GAP in metrics, len(metrics) > 0) == (is_active, True)


def test_other_users_of_mlflow_import_none_of_the_audits():
    script = (
        "import sys, mlflow; ours = lambda: sorted(name for name in sys.modules if name.startswith('fairness'));"
        "print(*ours()); mlflow.models.list_evaluators(); print(*ours())"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed == "\nfairness fairness.api fairness.api.mlflow_evaluator fairness.errors fairness.version\n"


def test_pandas_data_of_the_length_at_which_spark_data_is_cut():
    assert evaluate(data=make_rows(10_000), predictions="p").metrics["overall/n"] == 10_000


def test_spark_data_is_never_cut_short(spark):
    assert evaluate(data=spark.createDataFrame(ROWS), predictions="p").metrics[GAP] == gap(ROWS["p"] >= 0.5)
    rows = make_rows(10_500)
    frame = spark.createDataFrame(rows)
    with pytest.raises(fairness.InputError, match="only the first 10,000 rows"):
        evaluate(data=frame, predictions="p")
    config = CONFIG | {"table": frame}
    function = {"model": lambda batch: 1 / (1 + np.exp(-batch["x"])), "feature_names": ["x"]}
    for arguments in ({"predictions": "p"}, function):
        metrics = evaluate(data=frame, evaluator_config=config, **arguments).metrics
        assert (metrics["overall/n"], metrics[GAP]) == (10_500, gap(rows["p"] >= 0.5, rows))


def test_the_examples_of_the_guide_run(project, tmp_path, capsys):
    (tmp_path / "demo").mkdir()
    loans = make_loans(5000)
    loans.to_parquet("demo/loans.parquet")
    joblib.dump(fit_model(loans), "demo/model.joblib")
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (project / "docs/guides/mlflow-evaluate.md").read_text(), re.S):
        exec(block, names)
    assert "fairness/passed value threshold check failed" in capsys.readouterr().out
    assert names["result"].metrics[AUC] == pytest.approx(names["result"].metrics["roc_auc"], abs=1e-3)
