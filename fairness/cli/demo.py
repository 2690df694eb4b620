"""Implements `fairness demo`, which assesses a made-up loan table whose bias is known."""

from pathlib import Path

from fairness.audits.assess.settings import AssessSettings
from fairness.cli.assess import assess
from fairness.cli.destination import Destination
from fairness.cli.flags import Parser, add_flags
from fairness.errors import InputError

_TABLE = Path("demo/loans.parquet")
_MODEL = Path("demo/model.joblib")
_SETTINGS = {
    "table": _TABLE,
    "sensitive_variable": ["region", "sex"],
    "response": "defaulted",
    "event": 1,
    "predicted_variables": "p_default",
    "cutoff": 0.3,
    "favorable": "non_event",
}


def add_arguments(parser: Parser) -> None:
    add_flags(parser, Destination, "where the result goes (by default, demo/result)")


def run(flags: dict[str, object]) -> int:
    """Writes the examples' tables and model if they are missing, and assesses the loans."""
    import joblib
    import pandas as pd

    from fairness.cli.demo_loans import PLANTED_BIAS, fit_model, make_loans
    from fairness.cli.demo_reviews import make_hiring_tables, make_lending_tables

    destination = Destination.parse({"output": "demo/result", "run_name": "demo", **flags})
    loans = make_loans()
    if not _TABLE.exists():
        _TABLE.parent.mkdir(exist_ok=True)
        loans.to_parquet(_TABLE, index=False)
    elif list(pd.read_parquet(_TABLE).columns) != list(loans.columns):
        raise InputError(f"{_TABLE} is not the demo's table. Move it, or run the demo in another folder.")
    if not _MODEL.exists():
        joblib.dump(fit_model(loans), _MODEL)
    for name, table in (make_lending_tables() | make_hiring_tables()).items():
        if not (path := _TABLE.with_name(name)).exists():
            (table.to_csv if path.suffix == ".csv" else table.to_parquet)(path, index=False)
    print(f"{PLANTED_BIAS}\n", flush=True)
    return assess(AssessSettings.parse(_SETTINGS), destination)
