"""Turns a Result into files and back. The manifest, `run.json`, holds all but the tables, and the files' hashes."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from io import BytesIO
from typing import NotRequired, TypedDict, cast
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import pandas as pd
from pydantic import TypeAdapter

from fairness.core.fitted_model import MODEL_FILE, FittedModel, ModelDetails
from fairness.core.layout import Layout
from fairness.core.provenance import Provenance
from fairness.core.report.page import REPORT
from fairness.core.result import Result
from fairness.core.text_values import is_number
from fairness.errors import InputError

FORMAT_VERSION = 1
MANIFEST = "run.json"
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


class Manifest(TypedDict):
    """The keys of `run.json` that a reader needs. `files` has the SHA-256 of every other file, by name.

    `children` has the file of each child result, by the child's name. It is a ZIP archive of that result's own folder.
    """

    format_version: int
    audit: str
    findings: list[str]
    settings: dict[str, object]
    provenance: Provenance
    layout: object
    tables: list[str]
    documents: NotRequired[list[str]]
    fitted_model: NotRequired[ModelDetails]
    children: NotRequired[dict[str, str]]
    files: dict[str, str]


def digest(content: bytes) -> str:
    """Returns the SHA-256 of a file's content, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def result_files(result: Result) -> dict[str, bytes]:
    """Returns each file of a saved result, by name. The manifest comes last, since it says that the rest is there."""
    files = dict(_content(result))
    manifest = {
        "format_version": FORMAT_VERSION,
        "audit": result.audit,
        "passed": result.passed,
        "verdict": result.verdict,
        "findings": result.findings,
        "settings": result.settings,
        "provenance": result.provenance,
        "layout": asdict(result._layout),
        "tables": list(result.tables),
        "documents": list(result.documents),
        **({"fitted_model": result._fitted.details} if result._fitted else {}),
        **({"children": _archive_names(result)} if result.children else {}),
        "files": {name: digest(content) for name, content in files.items()},
    }
    return files | {MANIFEST: json.dumps(manifest, indent=2, ensure_ascii=False, default=str).encode()}


def _content(result: Result) -> Iterator[tuple[str, bytes]]:
    """Yields the name and content of each file but the manifest: the tables, the documents and the report."""
    for name, table in result.tables.items():
        if not name.isidentifier():
            raise InputError(f"The table name {name!r} cannot be a file name. Use letters, digits and '_'.")
        yield f"{name}.parquet", table.to_parquet(index=False)
        yield f"{name}.csv", as_csv(table)
    for name, text in result.documents.items():
        if not re.fullmatch(r"\w+\.(md|txt)", name):
            raise InputError(f"The document name {name!r} should be letters, digits and '_', followed by .md or .txt.")
        yield name, text.encode()
    if result._fitted:
        yield MODEL_FILE, result._fitted.pickled
    for name, archive in _archive_names(result).items():
        files = result_files(result.children[name])
        yield archive, _zipped(files)
        yield f"{archive.removesuffix('.zip')}-{REPORT}", files[REPORT]
    yield REPORT, result._report_html().encode()


def _archive_names(result: Result) -> dict[str, str]:
    """Returns the file of each child. It is numbered, since the child's name is the user's and may be no file name."""
    return {name: f"model-{number}.zip" for number, name in enumerate(result.children, 1)}


def _zipped(files: Mapping[str, bytes]) -> bytes:
    """Returns an archive of the files. It records no times, so the same files give the same bytes."""
    content = BytesIO()
    with ZipFile(content, "w") as archive:
        for name, file in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, file, ZIP_DEFLATED)
    return content.getvalue()


def _unzipped(content: bytes, location: str) -> dict[str, bytes]:
    """Returns the files in an archive. `location` is for messages."""
    try:
        with ZipFile(BytesIO(content)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except BadZipFile as error:
        raise InputError(f"{location} is damaged: {error}.") from None


def files_of_children(result: Result, files: Mapping[str, bytes]) -> dict[str, dict[str, bytes]]:
    """Returns each child's own files, from those that `result_files` gave for the result."""
    return {name: _unzipped(files[archive], archive) for name, archive in _archive_names(result).items()}


def as_csv(table: pd.DataFrame) -> bytes:
    """Returns the table as CSV in UTF-8 with a byte-order mark, without which Excel misreads accents."""
    safe = table.rename(columns=_escape_formula)
    for column in safe.select_dtypes(["object", "string", "category"]):
        safe[column] = safe[column].map({text: _escape_formula(text) for text in safe[column].dropna().unique()})
    return str(safe.to_csv(index=False, lineterminator="\r\n")).encode("utf-8-sig")


def _escape_formula(text: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if isinstance(text, str) and _FORMULA.match(text) and not is_number(text) else text


def parse_manifest(content: bytes, folder: object) -> Manifest:
    """Returns the content of a `run.json`, or raises InputError if it cannot be used. `folder` is for messages."""
    try:
        manifest = json.loads(content)
    except ValueError as error:
        raise InputError(f"{folder}/{MANIFEST} is damaged: {error}.") from None
    version = manifest.get("format_version") if isinstance(manifest, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(f"{folder} is in format {version}, from a later release. Upgrade spark-fairness to open it.")
    if not isinstance(version, int) or Manifest.__required_keys__ - manifest.keys():
        raise InputError(f"{folder}/{MANIFEST} was not written by spark-fairness.")
    files, tables = manifest["files"], manifest["tables"]
    well_formed = isinstance(files, dict) and isinstance(tables, list)
    if not well_formed or any(f"{name}.parquet" not in files for name in tables):
        raise InputError(f"{folder}/{MANIFEST} is damaged: it lacks the hashes of its tables.")
    if (MODEL_FILE in files) != ("fitted_model" in manifest):
        raise InputError(f"{folder}/{MANIFEST} is damaged: it has only a part of its model's record.")
    children = manifest.get("children", {})
    if not isinstance(children, dict) or any(str(archive) not in files for archive in children.values()):
        raise InputError(f"{folder}/{MANIFEST} is damaged: it lacks the hashes of its models' results.")
    if any("/" in name or "\\" in name for name in files):
        raise InputError(f"{folder}/{MANIFEST} names files outside its folder.")
    return cast(Manifest, manifest)


def read_result(read: Callable[[str], bytes], folder: object) -> Result:
    """Returns the result whose files `read` gives by name, after checking their hashes. `folder` is for messages."""
    try:
        manifest = parse_manifest(read(MANIFEST), folder)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        raise InputError(f"{folder} is not a saved result: it has no {MANIFEST}.") from None
    files = {}
    for name, expected in manifest["files"].items():
        try:
            files[name] = read(name)
        except FileNotFoundError:
            raise InputError(f"{folder} is not whole: {name} is missing.") from None
        if digest(files[name]) != expected:
            raise InputError(f"{folder}/{name} has changed since it was written.")
    return Result(
        audit=manifest["audit"],
        tables={name: pd.read_parquet(BytesIO(files[f"{name}.parquet"])) for name in manifest["tables"]},
        findings=manifest["findings"],
        settings=manifest["settings"],
        provenance=manifest["provenance"],
        documents={name: files[name].decode() for name in manifest.get("documents", ()) if name in files},
        children={
            name: _read_child(files[file], f"{folder}/{file}") for name, file in manifest.get("children", {}).items()
        },
        _layout=TypeAdapter(Layout).validate_python(manifest["layout"]),
        _fitted=FittedModel(files[MODEL_FILE], manifest["fitted_model"]) if MODEL_FILE in files else None,
    )


def _read_child(content: bytes, location: str) -> Result:
    """Returns the result in an archive."""
    files = _unzipped(content, location)

    def read(name: str) -> bytes:
        if name not in files:
            raise FileNotFoundError(name)
        return files[name]

    return read_result(read, location)
