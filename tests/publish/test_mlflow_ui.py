"""Two runs as MLflow's own pages show them, from a real server."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from urllib.parse import urlencode

import httpx
import mlflow
import pytest
from playwright.sync_api import expect
from tenacity import Retrying, stop_after_delay, wait_fixed

import fairness

pytestmark = pytest.mark.slow


@pytest.fixture
def server(mlflow_client):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--backend-store-uri", mlflow.get_tracking_uri(), "--host", "127.0.0.1", "--port", str(port)]
    process = subprocess.Popen(
        [sys.executable, "-m", "mlflow", "server", *flags, "--workers", "1"],
        env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        start_new_session=True,
    )
    url = f"http://127.0.0.1:{port}"
    try:
        Retrying(stop=stop_after_delay(180), wait=wait_fixed(1))(httpx.get, f"{url}/health", trust_env=False)
        mlflow.set_tracking_uri(url)
        yield url
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_two_runs_are_compared_by_name_figure_and_report(server, browser, published):
    runs = [
        fairness.log_to_mlflow(replace(published, settings=published.settings | {"audit_name": "pay", "period": year}))
        for year in ("2025", "2026")
    ]
    experiment = mlflow.get_run(runs[0]).info.experiment_id
    page = browser.new_page(viewport={"width": 1700, "height": 2400})
    page.route(lambda url: not url.startswith((server, "blob:")), lambda route: route.abort())
    page.set_default_timeout(120_000)
    query = urlencode({"runs": json.dumps(runs, separators=(",", ":")), "experiments": json.dumps([experiment])})
    page.goto(f"{server}/#/compare-runs?{query}")
    for row in (r"Run Name:\s*pay 2025\s*pay 2026", r"Show diff onlybias/group/demographic_parity.*0\.50\.5"):
        expect(page.locator("body")).to_contain_text(re.compile(row), timeout=120_000)
    page.get_by_text("fairness-findings.txt").first.click()
    expect(page.get_by_text("Verdict: no checks.")).to_have_count(2, timeout=120_000)
    page.get_by_text("fairness-report.html").first.click()
    for side in (0, 1):
        expect(page.frame_locator("iframe").nth(side).locator("h1")).to_contain_text("Bias assessment", timeout=120_000)
    assert fairness.compare_runs(runs).findings[0].endswith("no gap changed.")


def test_a_runs_page_opens_with_the_verdict_and_a_real_table(server, browser):
    rows = {"group": ["a|b", "a|b", "*c*", "*c*"], "decision": ["yes", "no"] * 2, "n": [800, 200, 400, 600]}
    result = fairness.assess_bias(
        rows, sensitive_variable="group", decision="decision", favorable_decision="yes", frequency="n"
    )
    run = fairness.log_to_mlflow(result)
    page = browser.new_page(viewport={"width": 1500, "height": 1000})
    page.route(lambda url: not url.startswith((server, "blob:")), lambda route: route.abort())
    page.goto(f"{server}/#/experiments/{mlflow.get_run(run).info.experiment_id}/runs/{run}")
    expect(page.locator("strong", has_text="*c* (group) is worse off than a|b")).to_be_visible(timeout=120_000)
    cells = page.locator("tr", has_text="▼ worse").last.locator("td")
    expect(cells).to_have_text(["*c*", "a|b", "1,000", "400", "40.0%", "0.50 (0.46 to 0.54)", "yes", "▼ worse"])


def test_the_models_of_a_comparison_are_child_runs_that_mlflow_compares(server, browser):
    rows = {"group": list("aaaabbbb"), "p": [0.2, 0.9, 0.6, 0.8, 0.1, 0.7, 0.3, 0.4]}
    models = {"old": {"predicted_variables": "p"}, "<b>new</b>": {"predicted_variables": "p", "cutoff": 0.35}}
    parent = fairness.log_to_mlflow(fairness.compare_models(rows, sensitive_variable="group", models=models))
    experiment = mlflow.get_run(parent).info.experiment_id
    children = mlflow.search_runs([experiment], f"tags.`mlflow.parentRunId` = '{parent}'", order_by=["start_time"])
    page = browser.new_page(viewport={"width": 1700, "height": 2400})
    page.route(lambda url: not url.startswith((server, "blob:")), lambda route: route.abort())
    runs = json.dumps(children["run_id"].tolist(), separators=(",", ":"))
    page.goto(f"{server}/#/compare-runs?{urlencode({'runs': runs, 'experiments': json.dumps([experiment])})}")
    for row in (r"Run Name:\s*old\s*<b>new</b>", r"bias/group/demographic_parity.*0\.50\.25"):
        expect(page.locator("body")).to_contain_text(re.compile(row), timeout=120_000)
