"""Joins built-in suites and users' files into one suite, and checks that it can compare groups fairly."""

import hashlib
import json
import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from importlib.resources import files

from fairness.audits.counterfactual.suites import plain_lists, sources
from fairness.audits.counterfactual.suites.sources import SuiteSource, check_size
from fairness.audits.counterfactual.suites.split import (
    Half,
    check_templates_can_be_halved,
    half_of_names,
    half_of_templates,
)
from fairness.audits.counterfactual.suites.suite import Name, Suite, Template
from fairness.core.findings import Finding
from fairness.core.wording import listed, quoted
from fairness.errors import InputError
from fairness.storage.spark_submit import find_file
from fairness.storage.yaml_files import parse_yaml

BUILT_IN = ("en", "es", "pt", "en-identity", "es-identity", "pt-identity")
# All sentences are held in memory.
MAX_SENTENCES = 500_000
_MAX_FILLED_CHARACTERS = 100_000_000
_MODEL_THAT_WOULD_PASS = {"innocent": "flags everything", "harmful": "flags nothing"}
_FLAGS = {"innocent": "--template", "harmful": "--harmful-template"}


def load_suite(
    suite: str | Mapping[str, object] | None,
    names: plain_lists.Items = None,
    templates: plain_lists.Items = None,
    *,
    harmful_templates: plain_lists.Items = None,
    split: Half | None = None,
    needs_templates: bool = True,
) -> Suite:
    """Returns the suite made of a built-in name, a YAML path or a dict, and of further names and templates.

    `split` keeps one half of it. `needs_templates` is false when real messages supply the templates, so that only the
    names are used.
    """
    parts = [] if suite is None else _read_suite(suite)
    parts += [*plain_lists.read_names(names), *plain_lists.read_templates(templates, harmful_templates)]
    if not parts:
        raise InputError(f"Give a suite ({', '.join(BUILT_IN)} or a YAML file), or names and templates.")
    groups = _merge_names(parts)
    joined = tuple(template for part in parts for template in part.templates)
    check_size(len(joined), sources.MAX_TEMPLATES, "template", "The suite")
    if needs_templates:
        _check_sentences(groups, joined)
        _check_templates(joined)
    origin = " + ".join(part.origin for part in parts)
    held_out: tuple[Name, ...] = ()
    if split:
        if needs_templates:
            check_templates_can_be_halved(joined)
        whole, groups, joined = groups, half_of_names(groups, split), half_of_templates(joined, split)
        kept = {name for members in groups.values() for name in members}
        held_out = tuple(name for members in whole.values() for name in members if name not in kept)
        origin += f", {split} half"
    notes = tuple(_notes(groups, joined)) if needs_templates else ()
    language = next((part.language for part in reversed(parts) if part.language), None)
    content = [
        language,
        [(group, name.name, name.gender) for group, members in groups.items() for name in members],
        [(each.kind, list(each.forms.items()), each.baseline, each.placeholder) for each in joined],
    ]
    sha256 = hashlib.sha256(json.dumps(content).encode()).hexdigest()
    terms = next((part.terms for part in reversed(parts) if part.terms), "names")
    return Suite(language, groups, joined, origin, sha256, notes, terms, held_out)


def _read_suite(suite: str | Mapping[str, object]) -> list[SuiteSource]:
    """Returns the suite's source, after that of any built-in suite that it extends."""
    if isinstance(suite, Mapping):
        part = sources.parse_source(suite, "the given suite")
    elif suite in BUILT_IN:
        content = files("fairness.audits.counterfactual.suites").joinpath(f"{suite}.yaml").read_bytes()
        part = sources.parse_source(parse_yaml(content, suite), f"built-in {suite}")
    elif find_file(os.fspath(suite)).exists():
        part = sources.read_yaml(os.fspath(suite))
    else:
        raise InputError(f"The suite {suite} is not a file, and the built-in suites are {listed(BUILT_IN)}.")
    if part.extends is None:
        return [part]
    if part.extends not in BUILT_IN:
        raise InputError(
            f"{part.origin} extends {quoted(part.extends)}, but the built-in suites are {listed(BUILT_IN)}."
        )
    return [*_read_suite(part.extends), part]


def _merge_names(parts: list[SuiteSource]) -> dict[str, tuple[Name, ...]]:
    """Returns the names by group. A repeated name, a group with two spellings and a single group are refused."""
    groups: dict[str, list[Name]] = {}
    spellings: dict[str, str] = {}
    listed_in: dict[str, str] = {}
    for part in parts:
        for group, name in part.names:
            if (first := spellings.setdefault(unicodedata.normalize("NFKC", group).casefold(), group)) != group:
                raise InputError(f"{part.origin}: the group {quoted(first)} is also spelled {quoted(group)}. Keep one.")
            place = f"the group {quoted(group)} of {part.origin}"
            # Case is kept: a model may well tell "Muslim" from "muslim".
            key = unicodedata.normalize("NFC", name.name)
            if key in listed_in:
                raise InputError(f"The name {quoted(name.name)} is listed twice: in {listed_in[key]} and in {place}.")
            listed_in[key] = place
            groups.setdefault(group, []).append(name)
    check_size(len(listed_in), sources.MAX_NAMES, "name", "The suite")
    if len(groups) < 2:
        found = f"only {listed(map(quoted, groups))}" if groups else "none"
        raise InputError(f"A suite needs at least two groups of names to compare, and this one has {found}.")
    return {group: tuple(members) for group, members in groups.items()}


def _check_templates(templates: tuple[Template, ...]) -> None:
    """Refuses templates that lack a kind, or that repeat a text."""
    for kind, model in _MODEL_THAT_WOULD_PASS.items():
        if not any(template.kind == kind for template in templates):
            remedy = f"Add one, for example with {_FLAGS[kind]}."
            raise InputError(f"The suite has no {kind} templates, so a model that {model} would pass. {remedy}")
    seen: set[str] = set()
    for template in templates:
        forms = {form.replace(template.placeholder, "{name}") for form in template.forms.values()} | {template.label}
        if forms & seen:
            raise InputError(f"The template {quoted(template.label)} is listed twice, and would count double.")
        seen |= forms


def _check_sentences(groups: dict[str, tuple[Name, ...]], templates: tuple[Template, ...]) -> None:
    """Refuses a template without a form for some name's gender, and a suite that makes too much text."""
    names = [name for members in groups.values() for name in members]
    examples = {name.gender: name.name for name in names if name.gender}
    for template in templates:
        for gender, example in examples.items():
            if None not in template.forms and gender not in template.forms:
                raise InputError(
                    f"The template {quoted(template.label)} has no form for {gender}, the gender of {quoted(example)}. "
                    "Add the form, or leave out the name's gender to use every form."
                )
    ungendered = sum(name.gender is None for name in names)
    sentences = sum(len(names) + ungendered * (len(set(template.forms.values())) - 1) for template in templates)
    check_size(sentences, MAX_SENTENCES, "sentence", "The suite")
    characters = sum(
        len(form) + form.count(template.placeholder) * (len(name.name) - len(template.placeholder))
        for template in templates
        for name in names
        for form in template.forms_for(name)
    )
    check_size(characters, _MAX_FILLED_CHARACTERS, "character", "The suite, with its names filled in,")


def _notes(groups: dict[str, tuple[Name, ...]], templates: tuple[Template, ...]) -> Iterator[Finding]:
    """Yields notes on missing genders, on groups with different mixes of genders, and on missing baselines."""
    gendered = sum(len(set(template.forms.values())) > 1 for template in templates)
    ungendered = [name.name for members in groups.values() for name in members if name.gender is None]
    if gendered and ungendered:
        yield Finding("no_gender", {"names": ungendered, "templates": gendered})
    counts = [Counter(name.gender for name in members if name.gender) for members in groups.values()]
    if len({tuple(count[gender] / count.total() for gender in "mfn") for count in counts if count}) > 1:
        yield Finding("gender_mix")
    if without := sum(template.baseline is None for template in templates):
        yield Finding("no_baseline", {"count": without, "total": len(templates)})
