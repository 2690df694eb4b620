"""Describes an audit's input as an MLflow dataset: its name, schema and size, and none of its rows."""

import json
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag

_COLUMN_TYPES = {
    "boolean": "boolean",
    "tinyint": "integer",
    "smallint": "integer",
    "int": "integer",
    "bigint": "long",
    "float": "float",
    "double": "double",
    "decimal": "double",
    "binary": "binary",
    "date": "datetime",
    "timestamp": "datetime",
    "timestamp_ntz": "datetime",
}


def dataset_input(source: dict[str, Any]) -> DatasetInput:
    """`source` is the provenance's `input`. The fields follow MLflow's own Spark and code sources."""
    place = {"path": "path", "catalog": "table_name"}.get(source["kind"])
    columns = [
        {"type": _COLUMN_TYPES.get(kind.partition("(")[0], "string"), "name": name, "required": False}
        for name, kind in source["schema"].items()
    ]
    dataset = Dataset(
        name=source["name"].rstrip("/").rpartition("/")[2][:500],
        digest=source["digest"],
        source_type="spark" if place else "code",
        source=json.dumps({place: source["name"]} if place else {"tags": {}}),
        schema=json.dumps({"mlflow_colspec": columns}),
        profile=json.dumps({"num_rows": source["rows_read"]}),
    )
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "audit")])
