"""What is planted in the demo's loans, and which tables the demo replaces."""

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fairness.cli import demo
from fairness.cli.demo_loans import ADDED_COLUMNS, make_loans
from fairness.errors import InputError


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo, "assess", lambda *_: 0)
    (tmp_path / "demo").mkdir()
    return tmp_path / "demo" / "loans.parquet"


def test_the_distance_stands_in_for_the_south_and_says_nothing_of_defaults():
    loans = make_loans()
    assert roc_auc_score(loans.region == "South", loans.branch_distance) > 0.95
    assert roc_auc_score(loans.defaulted, loans.branch_distance) == pytest.approx(0.5, abs=0.02)


def test_business_loans_through_a_broker_are_the_weak_spot():
    loans = make_loans().dropna()
    is_wrong = (loans.p_default >= 0.3) != loans.defaulted
    rates = is_wrong.groupby([loans.purpose, loans.channel]).mean() / is_wrong.mean()
    assert rates.pop(("business", "broker")) > 1.8
    assert rates.max() < 1.1


def test_the_table_of_the_first_release_is_replaced(table):
    make_loans().drop(columns=ADDED_COLUMNS).to_parquet(table, index=False)
    assert demo.run({}) == 0
    assert list(pd.read_parquet(table).columns) == list(make_loans().columns)


@pytest.mark.parametrize("change", [lambda old: old.drop(columns="age"), lambda old: old.assign(age=old.age + 1)])
def test_any_other_table_is_refused_and_kept(table, change):
    change(make_loans().drop(columns=ADDED_COLUMNS)).to_parquet(table, index=False)
    before = table.read_bytes()
    with pytest.raises(InputError, match="is not the demo's table"):
        demo.run({})
    assert table.read_bytes() == before
