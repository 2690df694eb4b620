"""Both engines hand a model, and score code, the same values. The expected ones are written by hand."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairness.errors import InputError
from fairness.scoring.models import training
from fairness.scoring.models.training import TrainedInput
from tests.scoring.on_engines import predict, score


@pytest.fixture
def received(monkeypatch):
    """Returns each row as the text that a model sees, if it was trained on these kinds of values."""

    def received(table, categories=None, **kinds):
        class Echo:
            feature_names_in_, classes_ = list(kinds), ("any",)

            def predict(self, rows):
                return np.array(["|".join(map(str, row)) for row in rows.itertuples(index=False)], object)

        inputs = [TrainedInput(kind, categories=categories) for kind in kinds.values()]
        monkeypatch.setattr(training, "trained_inputs", lambda *_: inputs)
        return score(table, Echo(), "any")[0].tolist()

    return received


@pytest.fixture(scope="module")
def text_table(read_table, tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "t.csv"
    path.write_text(
        "id,code,share,flag,mixed,region,day,odd_time\n"
        "0,01,7%,TRUE,true,NA,2024-01-31,2024-1-2 3:04\n"
        "1,2,NA,0,False,null,2024-01-31T09:30:00.5,2024-02\n"
        "2,,1e2,,3,EU,N/A,\n"
    )
    return read_table(str(path))


@pytest.fixture(scope="module")
def typed_table(read_table, tmp_path_factory):
    columns = {
        "id": [0, 1],
        "flag": [True, None],
        "bit": [0, 1],
        "price": [Decimal("0.70"), Decimal("1234567.89")],
        "single": pa.array([0.5, None], pa.float32()),
        "word": pa.array(["b  ", None]).dictionary_encode(),
        "day": [date(1960, 1, 11), None],
        "clock": pd.to_datetime(["2024-01-31 09:30", None]).as_unit("us"),
        "instant": pd.to_datetime(["2024-01-31 09:30+05:30", None]).as_unit("us"),
        "far": [1.0, -np.inf],
    }
    path = tmp_path_factory.mktemp("typed") / "t.parquet"
    pq.write_table(pa.table(columns), path)
    return read_table(str(path))


def test_a_text_file_is_read_as_pandas_reads_it(text_table, received):
    kinds = {"code": "text", "share": "number", "flag": "boolean", "mixed": "number", "region": "text"}
    assert received(text_table, ["NA", "EU"], **kinds, day="time", odd_time="time") == [
        "01|0.07|True|1.0|NA|2024-01-31 00:00:00|2024-01-02 03:04:00",
        "2|nan|False|0.0|nan|2024-01-31 09:30:00.500000|2024-02-01 00:00:00",
        "nan|100.0|nan|3.0|EU|NaT|NaT",
    ]


def test_typed_columns_take_the_kind_of_the_training_data(typed_table, received):
    kinds = {"flag": "number", "bit": "boolean", "price": "number", "single": None, "word": None}
    here = pd.Timestamp("2024-01-31 04:00Z").to_pydatetime().astimezone().replace(tzinfo=None)
    assert received(typed_table, **kinds, day=None, clock=None, instant=None) == [
        f"1.0|False|0.7|0.5|b  |1960-01-11 00:00:00|2024-01-31 09:30:00|{here}",
        "nan|True|1234567.89|nan|nan|NaT|NaT|NaT",
    ]


@pytest.mark.parametrize(
    ("kind", "message"),
    [("boolean", "true or false"), ("time", "dates or times such as 2024-01-31 09:30:00")],
)
def test_a_text_of_another_kind_is_refused(text_table, received, kind, message):
    with pytest.raises(InputError, match=f"^Column 'region' should hold {message}, but has 'EU'.$"):
        received(text_table, region=kind)


def test_score_code_gets_days_numbers_and_text(typed_table):
    code = "a = day; b = flag + bit; c = (price = 0.7); d = (word = 'b') + 2 * missing(word);"
    found, _ = predict(typed_table, ("a", "b", "c", "d"), code=code)
    assert found.tolist() == [[10, 1, 1, 1], [None, None, 0, 2]]
    with pytest.raises(InputError, match=r"^Column 'far' has the value -Infinity, which SAS cannot hold\.$"):
        predict(typed_table, ("p",), code="p = far;")
