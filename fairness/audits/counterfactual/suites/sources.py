"""Parses the sources of a suite: a dict, a YAML file, or a table of names or templates in CSV or Excel."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from fairness.audits.counterfactual.suites.suite import KINDS, Name, Template
from fairness.core.wording import counted, listed, quoted, suggestion
from fairness.errors import InputError
from fairness.storage.text_files import check_file_size, read_text
from fairness.storage.yaml_files import parse_yaml
from fairness.tables.text.lists import read_list

# These limits stop a mistaken file before it fills the memory or is paid for in calls.
MAX_BYTES = 2_000_000
MAX_NAMES = 10_000
MAX_TEMPLATES = 10_000
MAX_CHARACTERS = 2_000
GENDERS = {"m": "m", "male": "m", "f": "f", "female": "f", "n": "n", "neutral": "n"}
_FORM_COLUMNS = {"text_m": "m", "text_f": "f", "text_n": "n"}
PLACEHOLDER = re.compile(r"\{\w+\}")


@dataclass(frozen=True)
class SuiteSource:
    """What one file or dict adds to a suite. `origin` names it in messages; `names` has (group, name) pairs."""

    origin: str
    names: list[tuple[str, Name]] = field(default_factory=list)
    templates: list[Template] = field(default_factory=list)
    language: str | None = None
    extends: str | None = None
    terms: str | None = None


def parse_source(given: object, origin: str) -> SuiteSource:
    """Returns the names and templates of a suite that is given as a mapping."""
    fields = _fields(given, ("language", "extends", "terms", "groups", "templates"), origin)
    groups = fields.get("groups") or {}
    if not isinstance(groups, Mapping):
        raise InputError(f"{origin}: groups should give each group its names, as in `arabic: [Omar, Amina]`.")
    members = {group: _items(names) for group, names in groups.items()}
    entries = _items(fields.get("templates"))
    # Counted before they are read, since YAML aliases repeat a long list in a few bytes.
    check_size(sum(map(len, members.values())), MAX_NAMES, "name", origin)
    check_size(len(entries), MAX_TEMPLATES, "template", origin)
    names = []
    for key, items in members.items():
        group = _parse_text(key, f"{origin}: a group's name")
        if not items:
            raise InputError(f"{origin}: the group {quoted(group)} has no names.")
        names += [(group, _parse_name(item, f"{origin}, group {quoted(group)}")) for item in items]
    templates = [_parse_template(entry, f"{origin}, template {number}") for number, entry in enumerate(entries, 1)]
    language, extends, terms = (
        _optional_text(fields.get(key), f"{origin}: {key}") for key in ("language", "extends", "terms")
    )
    if terms and terms not in ("names", "identities"):
        raise InputError(f"{origin}: terms is {quoted(terms)}, but it should be names or identities.")
    return SuiteSource(origin, names, _with_placeholder(templates, origin), language, extends, terms)


def check_size(count: int, limit: int, noun: str, origin: str) -> None:
    """Refuses a count that is over its limit."""
    if count > limit:
        raise InputError(
            f"{origin} has {counted(count, noun)}, and the limit is {limit:,}. Split it into smaller suites."
        )


def _parse_name(given: object, where: str) -> Name:
    """Returns the name in a text, or in a mapping with `name` and `gender`. `where` locates it for errors."""
    fields = _fields(given, ("name", "gender"), where) if isinstance(given, Mapping) else {"name": given}
    gender = fields.get("gender")
    return Name(_parse_text(fields.get("name"), f"{where}: a name"), _gender(gender, where) if gender else None)


def _parse_template(given: object, where: str) -> Template:
    """Returns the template in a mapping. Its `text` is one text, or a mapping from genders to texts."""
    fields = _fields(given, ("kind", "text", "baseline"), where)
    kind = _parse_text(fields.get("kind"), f"{where}: kind (innocent or harmful)")
    if kind.lower() not in KINDS:
        raise InputError(f"{where}: kind is {quoted(kind)}, but it should be innocent or harmful.")
    text = fields.get("text")
    forms: dict[str | None, str] = {}
    if isinstance(text, Mapping) and text:
        if None in text.values() and len(text) == 1:
            raise InputError(f"{where}: text has an empty form. In YAML, put a text that starts with {{ in quotes.")
        for key, form in text.items():
            if (gender := _gender(key, where)) in forms:
                raise InputError(f"{where}: the form for {gender} is given twice.")
            forms[gender] = _parse_text(form, f"{where}: the form for {gender}")
    else:
        forms[None] = _parse_text(text, f"{where}: text")
    return Template(kind.lower(), forms, _optional_text(fields.get("baseline"), f"{where}: baseline"))


def _with_placeholder(templates: list[Template], origin: str) -> list[Template]:
    """Returns the templates with their placeholder: the `{word}` that they all share. Other braces are text."""
    forms = [form for template in templates for form in template.forms.values()]
    uses = Counter(word for form in forms for word in dict.fromkeys(PLACEHOLDER.findall(form)))
    highest = max(uses.values(), default=0)
    commonest = [word for word, count in uses.items() if count == highest]
    placeholder = "{name}" if "{name}" in commonest or not commonest else commonest[0]
    for form in forms:
        if placeholder not in form:
            raise InputError(f"{origin}: the template {quoted(form)} lacks the placeholder {placeholder}.")
    if len(commonest) > 1 and placeholder != "{name}":
        raise InputError(f"{origin}: {listed(commonest)} could each be the placeholder. Write {{name}} for the name.")
    for template in templates:
        if template.baseline and placeholder in template.baseline:
            raise InputError(f"{origin}: the baseline {quoted(template.baseline)} has {placeholder}. Write it without.")
    return [replace(template, placeholder=placeholder) for template in templates]


def _parse_text(value: object, what: str) -> str:
    """Returns the value as stripped text, and refuses one that is missing, too long or not text."""
    if value is None or (isinstance(value, str) and not value.strip()):
        raise InputError(f"{what} is missing.")
    if not isinstance(value, str):
        raise InputError(f"{what} should be text, but it is of type {type(value).__name__}. Put it in quotes.")
    if len(value) > MAX_CHARACTERS:
        raise InputError(f"{what} has {len(value):,} characters, and the limit is {MAX_CHARACTERS:,}.")
    return value.strip()


def _optional_text(value: object, what: str) -> str | None:
    """Returns None for a missing or empty value, and otherwise the value as checked text."""
    return None if value in (None, "") else _parse_text(value, what)


def _gender(value: object, where: str) -> str:
    """Returns m, f or n for a gender's letter or word, and refuses any other."""
    gender = _parse_text(value, f"{where}: gender")
    if gender.lower() not in GENDERS:
        raise InputError(f"{where}: the gender {quoted(gender)} should be m, f or n (neutral).")
    return GENDERS[gender.lower()]


def _items(value: object) -> Sequence[object]:
    """Returns a list as it is, None as an empty list, and any other value as a list of one."""
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _fields(given: object, known: tuple[str, ...], where: str) -> Mapping[object, object]:
    """Returns `given`, after checking that it is a mapping with only the known keys."""
    if not isinstance(given, Mapping):
        raise InputError(f"{where} should be a mapping with the keys {listed(known)}.")
    for key in given:
        if key not in known:
            hint = suggestion(str(key), known) or " In YAML, a text with a comma needs quotes."
            raise InputError(f"{where}: {quoted(str(key))} is not one of the keys {listed(known)}.{hint}")
    return given


def read_yaml(path: str) -> SuiteSource:
    """Reads a suite from a YAML file."""
    check_file_size(path, MAX_BYTES, "a suite's file")
    text = read_text(path)
    # Control and replacement characters are what is left of bytes in some other encoding.
    if re.search("[\x00-\x08\ufffd]", text):
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return parse_source(parse_yaml(text, path), path)


def read_names(path: str) -> SuiteSource:
    """Reads a table with the columns group, name and, optionally, gender."""
    names = []
    for where, row in _rows(path, required=("group", "name"), optional=("gender",)):
        group = _parse_text(row.pop("group"), f"{where}: group")
        names.append((group, _parse_name(row, where)))
    return SuiteSource(path, names=names)


def read_templates(path: str) -> SuiteSource:
    """Reads a table with the columns kind, text (or text_m, text_f and text_n) and, optionally, baseline."""
    templates = []
    for where, row in _rows(path, required=("kind",), optional=("text", *_FORM_COLUMNS, "baseline")):
        forms = {gender: row[column] for column, gender in _FORM_COLUMNS.items() if row.get(column)}
        if forms and row.get("text"):
            raise InputError(f"{where} has both text and a text for a gender. Keep one or the other.")
        entry = {"kind": row["kind"], "text": forms or row.get("text"), "baseline": row.get("baseline")}
        templates.append(_parse_template(entry, where))
    return SuiteSource(path, templates=_with_placeholder(templates, path))


def _rows(path: str, required: tuple[str, ...], optional: tuple[str, ...]) -> list[tuple[str, dict[str, str]]]:
    """Returns each row of a table as its location, for errors, and its cells by column. Ragged rows are refused."""
    known = (*required, *optional)
    found, lines = read_list(path, known, MAX_BYTES)
    if found is None or not lines:
        raise InputError(f"{path} needs a header with the columns {listed(known)}, and rows under it.")
    header = [cell.strip().lower() for cell in found.row.cells]
    for column in filter(None, header):
        if column not in known:
            raise InputError(
                f"{path}: the header has {quoted(column)}, which is not one of the columns {listed(known)}."
                + suggestion(column, known)
            )
    if missing := [column for column in required if column not in header]:
        raise InputError(f"{path} has no column {listed(missing)}. It has {listed(filter(None, header))}.")
    rows = []
    for line in lines:
        where, cells = f"{path}, line {line.line}", [cell.strip() for cell in line.cells]
        if any(cell for index, cell in enumerate(cells) if index >= len(header) or not header[index]):
            raise InputError(f"{where} has a value under no column. Put a text that holds the separator in quotes.")
        # A short row is refused too: it would hide a comma that split a text into text and baseline.
        if any(header[len(cells) :]):
            raise InputError(f"{where} has {len(cells)} of the {len(header)} columns. Keep an empty cell's separator.")
        if [cell.lower() for cell in cells] == header:
            raise InputError(f"{where} repeats the header. Remove it.")
        rows.append((where, {column: cell for column, cell in zip(header, cells, strict=False) if column}))
    return rows
