"""Stored models and DATA-step code score Arrow batches from a schema alone."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression

from fairness.scoring.datastep import compile_for_table, program_predictor
from fairness.scoring.models.calling import model_predictor, output_mapping
from fairness.scoring.models.features import find_features
from fairness.scoring.models.loading import load_model
from fairness.scoring.request import Request
from fairness.tables.schema import ColumnType, Schema

ROWS = pa.RecordBatch.from_pydict(
    {"job": ["self", "sales", "self"], "Age": [20.0, 50.0, 40.0], "debt": [3.0, 1.0, 0.0]}
)
SCHEMA = Schema(ROWS.schema.names, [ColumnType.TEXT, *[ColumnType.DOUBLE] * 2], ["string", "double", "double"])


def test_a_stored_model_gets_its_features_in_training_order():
    training = pd.DataFrame({"debt": [3.0, 1.0, 0.0], "age": [20.0, 50.0, 40.0]})
    model = LogisticRegression().fit(training, ["bad", "good", "good"])
    stored = load_model(model)
    layout = find_features(SCHEMA, stored, ())
    mapping = output_mapping(model, Request(("p",), ("bad",), None, ()), pytest.fail)
    predict = model_predictor(stored.restore, layout, mapping, None, lambda: 1)
    (found,) = predict(ROWS.select([field.position for field in layout.fields]))
    np.testing.assert_allclose(found.to_numpy(), model.predict_proba(training)[:, 0])


def test_score_code_reads_only_the_columns_that_it_needs():
    program = compile_for_table("if job = 'self' then p = debt / 4; else p = 0.1; unused = age;", SCHEMA, ["p"])
    assert [variable.key for variable in program.inputs] == ["job", "debt"]
    (found,) = program_predictor(program)(ROWS.select(["job", "debt"]))
    assert found.to_pylist() == [0.75, 0.1, 0.0]
