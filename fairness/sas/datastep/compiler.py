"""Compiles the text of score code to the steps that compute the wanted variables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fairness.core.findings import Finding
from fairness.core.text_values import level_key
from fairness.core.wording import listed, quoted, suggestion
from fairness.errors import InputError
from fairness.sas.datastep.builder import Builder
from fairness.sas.datastep.expressions import ExpressionCompiler
from fairness.sas.datastep.program import Assign, Kind, Program, Variable, missing_value, variables_read
from fairness.sas.datastep.slicing import ProgramSlice, slice_for
from fairness.sas.datastep.statements import StatementCompiler
from fairness.sas.tokens import Token, TokenCursor, tokenize


@dataclass(frozen=True)
class InputType:
    """The type of a table's column. If it is `open`, as in a text file, the program's use of it decides."""

    kind: Kind
    open: bool = False


def compile_program(
    code: str, columns: Sequence[str], type_of: Callable[[str], InputType], outputs: Sequence[str]
) -> Program:
    """Returns the program that computes `outputs` from a table with these columns.

    `type_of` may read rows, so it is called only for the columns that the code may mention.
    """
    tokens = tokenize(code)
    named = {token.key for token in tokens if token.kind == "name"}
    # A numbered range such as x1-x9 names columns that it does not spell.
    stems = {name.rstrip("0123456789") for name in named}
    types = {level_key(name): type_of(name) for name in columns if level_key(name).rstrip("0123456789") in stems}
    build = _parse_inferring_types(tokens, types)
    wanted = tuple(_output(build, name) for name in outputs)
    sliced = slice_for(build.steps, wanted)
    needed = [variable for key, variable in build.variables.items() if key in sliced.needed]
    unset = [variable for variable in needed if variable.key not in types]
    notes = _check_unset(build, unset, columns)
    return Program(
        steps=sliced.steps,
        start=sliced.start,
        inputs=tuple(variable for variable in needed if variable.key in types),
        initial={variable.key: build.initial.get(variable.key, missing_value(variable)) for variable in unset},
        carried=_carried_variables(build, sliced, unset),
        outputs=wanted,
        notes=notes,
    )


def _parse_inferring_types(tokens: list[Token], types: dict[str, InputType]) -> Builder:
    """Parses the code, and parses it again if its use of an input shows that the assumed type was wrong."""
    kinds = {key: column.kind for key, column in types.items()}
    build, settled = _parse(tokens, kinds, frozenset(types)), dict(kinds)
    for key, uses in build.uses.items():
        if key not in types or types[key].open:
            settled[key] = "text" if "text" in uses else "number"
    if all(kind == kinds.get(key, "number") for key, kind in settled.items()):
        return build
    return _parse(tokens, settled, frozenset(types))


def _parse(tokens: list[Token], kinds: dict[str, Kind], columns: frozenset[str]) -> Builder:
    """Parses the code once, given the kind of each input and the keys of the table's columns."""
    cursor, build = TokenCursor(tokens), Builder(kinds, columns, tokens[0])
    try:
        StatementCompiler(cursor, build, ExpressionCompiler(cursor, build)).parse()
    except RecursionError:
        raise cursor.peek().error("statements and expressions are nested too deep.") from None
    return build


def _output(build: Builder, name: str) -> Variable:
    """Returns the variable for a wanted output, or raises an error that lists the likely outputs."""
    if level_key(name) in build.assigned:
        return build.variables[level_key(name)]
    names = [build.first_mentions[key].text for key in build.assigned]
    predicted = [each for each in names if each.upper().startswith(("P_", "I_", "EM_"))]  # SAS's prefixes for outputs
    likely = predicted or [each for each in reversed(names) if not each.startswith("_")] or names
    found = f"Its likely outputs are {listed(map(quoted, likely))}." if likely else "It assigns nothing."
    raise InputError(f"The score code never assigns {quoted(name)}. {found}{suggestion(name, names)}")


def _check_unset(build: Builder, unset: list[Variable], columns: Sequence[str]) -> tuple[Finding, ...]:
    """Raises for a variable that never gets a value, and returns a note on those that may be absent columns.

    `unset` has the variables that may be read before they are assigned, and that the table does not have. _WARN_ is
    exempt, because exported score code uses it without setting it first.
    """
    keys = [each.key for each in unset if each.key != "_warn_" and each.key not in build.retained]
    absent = [build.first_mentions[key] for key in keys if key not in build.assigned and key not in build.declared]
    if absent:
        raise absent[0].error(
            f"the code reads {listed(quoted(each.text) for each in absent)}, which it never assigns and the table "
            f"does not have. The table has {listed(map(quoted, columns), most=30) or 'no columns'}."
            f"{suggestion(absent[0].text, columns)}"
        )
    early = [key for key in keys if key in build.read_first or key not in build.assigned]
    names = [build.first_mentions[key].text for key in early]
    return (Finding("read_before_assigned", {"names": names}),) if names else ()


def _carried_variables(build: Builder, sliced: ProgramSlice, unset: list[Variable]) -> dict[str, str]:
    """Returns the variables that SAS would carry over from the previous row, each with the error for reading it.

    One that is never reset is refused here. Whether a reset comes in time can depend on the row, so the engine checks.
    """
    assignments = (step for step in sliced.steps if isinstance(step, Assign))
    reset = {step.target.key for step in assignments if step.target not in variables_read(step)}
    carried = {}
    for key in (each.key for each in unset if each.key in build.retained and each.key in build.assigned):
        carried[key] = build.retained[key].locate(
            f"{quoted(build.first_mentions[key].text)} is read before it is reset, so the result would depend on an "
            "earlier row. SAS carries sum variables and temporary arrays from row to row."
        )
        if key not in reset:
            raise InputError(carried[key])
    return carried
