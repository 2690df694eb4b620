import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import fairness


@pytest.fixture(scope="session")
def odd_levels():
    return ["plain", ">50K", "<=50K", "65+", "65", "São Paulo", "Sao Paulo", "=1+1", "../up", "x" * 300, "x" * 301]


@pytest.fixture(scope="session")
def published(spark, odd_levels, tmp_path_factory):
    """Of each level's 20 rows, as many are selected as its position in `odd_levels`, plus one."""
    rows = [
        (level, row % 2, 0.75 if row <= position else 0.25, f"customer-{position}-{row}")
        for position, level in enumerate(odd_levels)
        for row in range(20)
    ]
    path = tmp_path_factory.mktemp("input") / "scored.parquet"
    pd.DataFrame(rows, columns=["group", "y", "p", "name"]).to_parquet(path)
    return fairness.assess_bias(
        path,
        sensitive_variable="group",
        response="y",
        event=1,
        predicted_variables="p",
        read_options={"password": "hunter2"},
    )


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "These tests need chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
