"""Sorts the names that `sql` makes into columns and predictions, and adds the columns to the table."""

from fairness.audits.assess.engines import Engine
from fairness.audits.assess.prepared import Prepared
from fairness.audits.assess.read_request import names_read, predictions_read
from fairness.audits.assess.settings import AssessSettings
from fairness.core.findings import Finding, Severity
from fairness.core.text_values import level_key
from fairness.core.wording import backticked, listed, quoted
from fairness.engines.reader import Opened
from fairness.errors import InputError
from fairness.scoring.settings import ModelSettings
from fairness.scoring.sql import names_in, parse_expressions
from fairness.tables.schema import Schema


def names_made(settings: ModelSettings) -> dict[str, str]:
    """Returns the names that `sql` makes, by their `level_key`."""
    return {level_key(each.name): each.name for each in parse_expressions(settings.sql) if each.name}


def makes_only_columns(settings: AssessSettings) -> bool:
    """Returns whether `sql` makes a column that a setting reads, and nothing that would be taken for a prediction."""
    made, read = names_made(settings), names_read(settings)
    if settings.prediction_names:
        return bool(predictions_read(settings)) and not read.isdisjoint(made)
    expressions = parse_expressions(settings.sql)
    used = read | names_in("\n".join(expression.text for expression in expressions))
    return not read.isdisjoint(made) and all(each.name and level_key(each.name) in used for each in expressions)


def derive(engine: Engine[Opened], table: Opened, settings: AssessSettings) -> Prepared[Opened]:
    """Returns the table with the columns that `sql` makes, and settings whose `sql` has only predictions left.

    Example:
        With `by: q` and `predicted_variables: p`, the expressions `quarter(day) AS q` and `points / 100 AS p` are both
        computed here. The table gets the columns `q` and `__sql_0`, and `sql` becomes `__sql_0 AS p`. Scoring then
        only gives that column its name, and treats it as any prediction that the job made.
    """
    if not settings.sql:
        return Prepared(table, settings)
    if settings.has_model or predictions_read(settings):
        # The predictions come from elsewhere, so every expression makes a column.
        names = _columns_alone(table.schema, settings)
        added = engine.add_sql_columns(table, settings.sql, dict(zip(names, names, strict=True)))
        return Prepared(added, settings.model_copy(update={"sql": []}))
    read, predicted = names_read(settings), set(map(level_key, settings.prediction_names))
    used = [name for key, name in names_made(settings).items() if key in read - predicted]
    hidden = [name for name in used if table.schema.has(name)]
    notes = (Finding("sql_name_is_taken", {"names": hidden}, Severity.DATA_WARNING),) if hidden else ()
    if not (columns := [name for name in used if name not in hidden]):
        # sql makes only predictions, which is left to scoring.
        return Prepared(table, settings, notes)
    # The predictions are computed along with the columns, so that both see the same random numbers.
    is_named = parse_expressions(settings.sql)[-1].name is not None
    names = settings.prediction_names or ([_name_left(settings, columns)] if is_named else [])
    outputs = {f"__sql_{place}": name for place, name in enumerate(names or ["__unnamed"])}
    added = engine.add_sql_columns(table, settings.sql, dict(zip(columns, columns, strict=True)) | outputs)
    left = [f"{column} AS {backticked(name)}" if names else column for column, name in outputs.items()]
    return Prepared(added, settings.model_copy(update={"sql": left}), notes)


def _columns_alone(schema: Schema, settings: AssessSettings) -> list[str]:
    """Returns the names of a `sql` that makes no predictions. Raises if it looks as if it was meant to."""
    made, predicted = names_made(settings), settings.prediction_names
    if settings.has_model and (both := [name for name in predicted if level_key(name) in made]):
        raise InputError(f"Both sql and the model or code would make {quoted(both[0])}. Keep one, or rename it.")
    if not settings.has_model and names_read(settings).isdisjoint(made):
        raise InputError(
            f"sql does not make {listed(map(quoted, predicted))}, and no setting uses "
            f"{listed(map(quoted, made.values()))}. End each prediction's expression with AS and its name."
        )
    if taken := [name for name in made.values() if schema.has(name)]:
        raise InputError(f"sql makes {listed(map(quoted, taken))}, which the table already has. Choose another name.")
    if settings.scored_table and not settings.has_model:
        raise InputError(f"scored_table needs predictions to add, but sql does not make {quoted(predicted[0])}.")
    return list(made.values())


def _name_left(settings: AssessSettings, columns: list[str]) -> str:
    """Returns the prediction's name if no setting gives it: the only one that is neither a column nor a step to one."""
    steps = names_in("\n".join(expression.text for expression in parse_expressions(settings.sql)))
    made = names_made(settings)
    left = [name for name in made.values() if name not in columns]
    if len(left) != 1 or level_key(left[0]) in steps:
        raise InputError(
            f"sql makes {listed(map(quoted, made.values()))}. "
            "Say in predicted_variables, score or decision which column to assess."
        )
    return left[0]
