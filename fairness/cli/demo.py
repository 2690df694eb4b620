"""Implements `fairness demo`, which assesses a made-up loan table whose bias is known."""

from pathlib import Path
from typing import TYPE_CHECKING

from fairness.audits.assess.settings import AssessSettings
from fairness.cli.assess import assess
from fairness.cli.destination import Destination
from fairness.cli.flags import Parser, add_flags
from fairness.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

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
    add_flags(parser, Destination)


def run(flags: dict[str, object]) -> int:
    """Writes the examples' tables and model if they are missing or of an earlier release, and assesses the loans."""
    import joblib
    import pandas as pd

    from fairness.cli.demo_loans import ADDED_COLUMNS, PLANTED_BIAS, fit_model, make_loans
    from fairness.cli.demo_monitor import make_monitor_tables
    from fairness.cli.demo_reviews import make_hiring_tables, make_lending_tables

    destination = Destination.parse({"output": "demo/result", "run_name": "demo", **flags})
    loans = make_loans()
    found = pd.read_parquet(_TABLE) if _TABLE.exists() else None
    if found is None or _is_same_table(found, loans.drop(columns=ADDED_COLUMNS)):
        _TABLE.parent.mkdir(exist_ok=True)
        loans.to_parquet(_TABLE, index=False)
    elif list(found.columns) != list(loans.columns):
        raise InputError(f"{_TABLE} is not the demo's table. Move it, or run the demo in another folder.")
    if not _MODEL.exists():
        joblib.dump(fit_model(loans), _MODEL)
    for name, table in (make_lending_tables() | make_hiring_tables() | make_monitor_tables()).items():
        if not (path := _TABLE.parent / name).exists():
            path.parent.mkdir(exist_ok=True)
            (table.to_csv if path.suffix == ".csv" else table.to_parquet)(path, index=False)
    print(f"{PLANTED_BIAS}\n", flush=True)
    return assess(AssessSettings.parse(_SETTINGS), destination)


def _is_same_table(found: "pd.DataFrame", made: "pd.DataFrame") -> bool:
    """Returns whether the columns and values agree, so that nothing of the user's is lost if `found` is replaced."""
    import pandas as pd

    try:
        pd.testing.assert_frame_equal(found, made, check_dtype=False, check_column_type=False, rtol=1e-9)
    except AssertionError:
        return False
    return True
