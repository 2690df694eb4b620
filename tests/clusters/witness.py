"""Models that record where they ran, in the folder that WITNESS names. They travel by --py-files."""

import json
import os
import sys
import time
import uuid
from pathlib import Path

from pyspark import TaskContext
from sklearn.linear_model import LogisticRegression

import fairness


def record():
    """Returns how many calls this executor has had."""
    if TaskContext.get() is None:
        return 0
    folder, executor = Path(os.environ["WITNESS"]), str(Path.cwd())
    call = {"executor": executor, "python": sys.prefix, "package": fairness.__file__}
    name = uuid.uuid5(uuid.NAMESPACE_URL, executor)
    (folder / f"{name}.{uuid.uuid4()}.json").write_text(json.dumps(call))
    return len(list(folder.glob(f"{name}.*")))


class StallingModel(LogisticRegression):
    """The first executor to reach its second task, and so to have work to lose, waits there to be killed."""

    def predict_proba(self, features):
        if record() == 2:
            stalled = Path(os.environ["WITNESS"], "stalled")
            try:
                stalled.symlink_to(Path.cwd())
            except FileExistsError:
                pass
            else:
                deadline = time.monotonic() + 600
                while not stalled.with_name("killed").exists() and time.monotonic() < deadline:
                    time.sleep(0.1)
        return super().predict_proba(features)


def flag_by_length(texts):
    record()
    return [len(text) % 10 / 10 for text in texts]
