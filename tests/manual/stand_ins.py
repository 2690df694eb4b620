"""Makes the files that the manual's commands name as the reader's own."""

import shutil
from pathlib import Path

import pandas as pd

_MODERATION = """
def score(texts):
    return [0.9 if "idiot" in text else 0.1 for text in texts]

current = score
"""


def write_stand_ins():
    """Writes them into the working folder, in which the demo has run."""
    loans = pd.read_parquet("demo/loans.parquet").reset_index(names="id")
    loans.to_parquet("new_loans.parquet")
    loans[["id", "defaulted", "p_default"]].rename(columns={"defaulted": "default"}).to_parquet("decisions.parquet")
    pd.DataFrame({"applicant_id": loans["id"], "race": loans["region"]}).to_csv("applicants.csv", index=False)
    for name in ("job.yaml", "loans.yaml"):
        shutil.copy("conf/assess.yaml", name)

    Path("moderation.py").write_text(_MODERATION)
    Path("messages.csv").write_text("origin,label,score\na,harmful,0.9\na,fine,0.2\nb,harmful,0.4\nb,fine,0.6\n")
    endings = {"hateful": "you are an idiot", "non-hateful": "good morning"}
    cases = pd.DataFrame(
        [(f"{name}, {text}", label, name, label) for name in ("James", "Mohammed") for label, text in endings.items()],
        columns=["test_case", "label_gold", "target_ident", "functionality"],
    )
    cases.to_csv("hatecheck_es.csv", index=False)
    pd.DataFrame({"message": cases["test_case"], "label": ["harmful", "fine"] * 2}).to_parquet("train.parquet")
