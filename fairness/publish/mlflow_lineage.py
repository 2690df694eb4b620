"""Links an MLflow run to what it audited: the input tables, and the registered model version."""

import json
import re
from http import HTTPStatus

from mlflow import MlflowClient, MlflowException
from mlflow.entities import Dataset, DatasetInput, InputTag, LoggedModelInput

from fairness.audits.declaration import audited_model
from fairness.core.provenance import TableRecord
from fairness.core.redaction import redacted_message
from fairness.core.result import Result
from fairness.publish.metric_keys import key_part, short_hash
from fairness.storage.uris import LOGGED_MODEL_URI

# MLflow's column type for each SQL type. Any other is a string.
_COLUMN_TYPES = {
    **{name: name for name in ("boolean", "float", "double", "binary")},
    **dict.fromkeys(("tinyint", "smallint", "int"), "integer"),
    **dict.fromkeys(("date", "timestamp", "timestamp_ntz"), "datetime"),
    "bigint": "long",
    "decimal": "double",
}
# The width of a dataset's name in MLflow's database.
_MAX_DATASET_NAME = 500


def dataset_inputs(result: Result) -> list[DatasetInput]:
    """Returns the tables that an audit read: its input, and the table that was joined to that."""
    tables = {"audit": result.provenance.get("input"), "join": result.provenance.get("join")}
    return [_dataset_input(source, context) for context, source in tables.items() if source]


def _dataset_input(source: TableRecord, context: str) -> DatasetInput:
    """Returns a table as an MLflow dataset: its name, schema and size, and none of its rows.

    The fields follow MLflow's own Spark and code sources.
    """
    source_key = {"path": "path", "catalog": "table_name"}.get(source["kind"])
    columns = [
        {"type": _COLUMN_TYPES.get(kind.partition("(")[0], "string"), "name": name, "required": False}
        for name, kind in source["schema"].items()
    ]
    dataset = Dataset(
        name=source["name"].rstrip("/").rpartition("/")[2][:_MAX_DATASET_NAME],
        digest=source["digest"],
        source_type="spark" if source_key else "code",
        source=json.dumps({source_key: source["name"]} if source_key else {"tags": {}}),
        schema=json.dumps({"mlflow_colspec": columns}),
        profile=json.dumps({"num_rows": source["rows_read"]}),
    )
    return DatasetInput(dataset, [InputTag("mlflow.data.context", context)])


def link_model(client: MlflowClient, run_id: str, result: Result, *, marks_version: bool = True) -> list[str]:
    """Tags the run with its registered model version, and that version with the run and its verdict.

    Returns a note if the version cannot be tagged. The run is complete without that. Without `marks_version`, the
    version keeps its tags: a model's part in a comparison has no checks, and must not replace the verdict of its audit.
    """
    model = audited_model(result)
    if "registered_name" not in model:
        return []
    name, number = model["registered_name"], model["version"]
    uri = f"models:/{name}/{number}"
    client.set_tag(run_id, "fairness.model", uri)
    audit = key_part(result.settings.get("audit_name") or result.audit)
    try:
        version = client.get_model_version(name, number)
        # A saved result may be logged to another store, where the same name and number are another model.
        if version.creation_timestamp != model["registered_at"]:
            return [f"This registry's {uri} is not the one that was audited, so it does not point to the run."]
        if logged := LOGGED_MODEL_URI.fullmatch(f"models:/{version.model_id}" if version.model_id else version.source):
            client.log_inputs(run_id, models=[LoggedModelInput(logged[1])])
        if not marks_version:
            return []
        date = result.provenance["date"]
        dotted, plain = f"fairness.{audit}.", _plain_prefix(audit)
        prefix = plain if f"{plain}verdict" in version.tags else dotted
        if version.tags.get(f"{prefix}date", "") > date:
            return [f"{uri} has had a later audit, and keeps pointing to that one."]
        # The verdict first, so that a pass never outlasts the run that earned it.
        verdict = result.verdict or "unchecked"
        try:
            client.set_model_version_tag(name, number, f"{prefix}verdict", verdict)
        except MlflowException as error:
            # Only some Unity Catalog workspaces refuse a key with dots, so the registry's address does not tell.
            if error.get_http_status_code() != HTTPStatus.BAD_REQUEST or f"{prefix}verdict" in version.tags:
                raise
            prefix = plain
            client.set_model_version_tag(name, number, f"{prefix}verdict", verdict)
        client.set_model_version_tag(name, number, f"{prefix}run_id", run_id)
        client.set_model_version_tag(name, number, f"{prefix}date", date)
    # The open-source Unity Catalog has no tags.
    except (MlflowException, NotImplementedError) as error:
        return [f"{uri} could not be marked with this run: {redacted_message(error, 200)}"]
    return []


def _plain_prefix(audit: str) -> str:
    """Returns the start of an audit's tag keys without punctuation. A hash keeps `a-b` apart from `a.b`."""
    plain = re.sub(r"\W", "_", audit)
    return f"fairness_{plain}_" if plain == audit else f"fairness_{plain}_{short_hash(audit)}_"
