"""Turns the nested fields, vectors and lists that the settings name into plain columns."""

from collections.abc import Iterable
from dataclasses import replace

from fairness.audits.assess.prepared import Prepared
from fairness.audits.assess.settings import AssessSettings
from fairness.audits.assess.shapes.lists import unpack_lists
from fairness.audits.assess.shapes.vectors import unpack_vector
from fairness.core.wording import listed, quoted, suggestion
from fairness.engines.nested import nested_functions
from fairness.engines.reader import Opened
from fairness.errors import InputError
from fairness.tables.nested_types import outer_names
from fairness.tables.schema import same_name


def unpack(table: Opened, settings: AssessSettings) -> Prepared[Opened]:
    """Returns the table with a plain column for each part that is used, and settings that name only such columns."""
    predicted = settings.prediction_names if settings.way_of_scoring == "NONE" else []
    named = [
        *settings.columns_read,
        *((settings.prediction_setting, name) for name in predicted),
        *(("features", name) for name in settings.features),
    ]
    vector = unpack_vector(with_nested_fields(table, named), settings)
    lists = unpack_lists(vector.table, vector.settings)
    return replace(lists, notes=vector.notes + lists.notes)


def with_nested_fields(table: Opened, named: Iterable[tuple[str, str]]) -> Opened:
    """Returns the table with a column for each nested field among `named`, which are pairs of a setting and a name.

    A column that has the whole name, dots and all, wins over a field.
    """
    own = table.schema
    for setting, name in named:
        outer = next((each for each in outer_names(name) if own.has(each) and name[len(each)] == "."), None)
        if outer is not None and not table.schema.has(name):
            table = _with_field(table, own.position(outer, setting), name, setting)
    return table


def _with_field(table: Opened, position: int, name: str, setting: str) -> Opened:
    """Appends the field of the column at `position` that is `name`, or is the list of which `name` is a member."""
    schema, functions = table.schema, nested_functions(table)
    column, type_name = schema.names[position], schema.type_names[position]
    if type_name.startswith(("map<", "array<")):
        raise InputError(
            f"{setting} {quoted(name)} names a field, but {quoted(column)} is of type {type_name}, which is no struct. "
            "Make a column of that part with sql."
        )
    if not type_name.startswith("struct<"):
        return table
    fields = [(".".join((column, *path)), path) for path in functions.field_paths(table, position)]
    for wanted in (name, *(each for each in outer_names(name) if name[len(each)] == ":")):
        found = [(full, path) for full, path in fields if same_name(full, wanted)]
        if len(found) > 1:
            twins = listed(quoted(full) for full, _ in found)
            raise InputError(f"{setting} {quoted(name)} fits several fields: {twins}. Rename all but one.")
        if found:
            full, path = found[0]
            return table if schema.has(full) else functions.with_field(table, position, path, full)
    names = [full for full, _ in fields]
    raise InputError(
        f"{setting} {quoted(name)} is not a field of {quoted(column)}, which has {listed(map(quoted, names), most=30)}."
        + suggestion(name, names)
    )
