"""Makes the synthetic tables of the example of a nightly monitor."""

import numpy as np
import pandas as pd

_NIGHTS_WITH_OUTCOMES = ["2025-09-29", "2025-09-30", "2025-12-30", "2025-12-31"]
_RECENT_NIGHTS = ["2026-03-30", "2026-03-31"]


def make_monitor_tables(rows: int = 5_000) -> dict[str, pd.DataFrame]:
    """Returns six nights' scores, and apart from them the outcomes of the first four, by file name.

    Both sexes default alike. On the last night, the model adds 0.9 to the log-odds of women.
    """
    random = np.random.default_rng(19)
    tables, outcomes = {}, []
    for index, night in enumerate(_NIGHTS_WITH_OUTCOMES + _RECENT_NIGHTS):
        loan_id = np.arange(rows) + 1 + index * rows
        sex = random.choice(["Female", "Male"], rows)
        log_odds = random.normal(-1.6, 1.1, rows)
        penalty = 0.9 * ((sex == "Female") & (night == _RECENT_NIGHTS[-1]))
        tables[f"nights/{night}.parquet"] = pd.DataFrame(
            {
                "loan_id": loan_id,
                "quarter": pd.Period(night, "Q").strftime("%Y-Q%q"),
                "sex": sex,
                "p_default": (1 / (1 + np.exp(-(log_odds + penalty)))).round(4),
            }
        )
        if night in _NIGHTS_WITH_OUTCOMES:
            defaulted = random.random(rows) < 1 / (1 + np.exp(-log_odds))
            outcomes.append(pd.DataFrame({"loan_id": loan_id, "defaulted": defaulted.astype(np.int64)}))
    return tables | {"outcomes.csv": pd.concat(outcomes)}
