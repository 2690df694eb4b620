"""The forms in which `intersections`, `bands` and `pool` may be written."""

import csv
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from fairness.core.settings import Text, Texts, as_list, as_pairs, as_text
from fairness.core.text_values import level_key
from fairness.core.wording import quoted

# Joins the names of the variables, and of the levels, in an intersection.
CROSS = " x "
# Stands for every pair of sensitive variables, and all of them together.
ALL_CROSSINGS = "true"
# The bands must not outnumber the 1,000 levels that a variable may have.
_MAX_EDGES = 999


def crossed_names(crossing: str) -> list[str]:
    """Returns the columns that an intersection such as `race x sex` names."""
    return [] if crossing == ALL_CROSSINGS else crossing.split(CROSS)


def _as_crossings(value: object) -> list[str]:
    """Returns intersections in the form `race x sex`. A flat list of names is one intersection."""
    given = [as_text(item) for item in as_list(value)]
    switches = {"true": [ALL_CROSSINGS], "yes": [ALL_CROSSINGS], "false": [], "no": []}
    if len(given) == 1 and isinstance(given[0], str) and given[0].lower() in switches:
        return switches[given[0].lower()]
    crossings = [_names_in(item) for item in given]
    if all(len(names) == 1 for names in crossings) and crossings:
        crossings = [[names[0] for names in crossings]]
    if any(len(names) < 2 for names in crossings):
        raise ValueError("each one needs two variables or more, as in race x sex")
    return [CROSS.join(names) for names in crossings]


def _names_in(crossing: object) -> list[str]:
    """Returns the names in one intersection: a list, or a text that joins them with ` x `, a comma or a star."""
    if not isinstance(crossing, str):
        return [str(name) for name in as_list(crossing)]
    return [name.strip() for name in (crossing.split(CROSS) if CROSS in crossing else re.split("[,*]", crossing))]


def _as_edges(value: object) -> dict[str, object]:
    """Returns the list of edges for each column, from a mapping or from texts such as `age=25,45`."""
    return {
        name: edges.strip("[] ").split(",") if isinstance(edges, str) else as_list(edges)
        for name, edges in as_pairs(value).items()
    }


def _check_edges(bands: dict[str, list[float]]) -> dict[str, list[float]]:
    for name, edges in bands.items():
        if not 0 < len(edges) <= _MAX_EDGES or any(low >= high for low, high in pairwise(edges)):
            raise ValueError(f"{name} needs 1 to {_MAX_EDGES} edges that rise, as in {name}=25,45")
    return bands


def _as_pools(value: object) -> object:
    """Returns each column's pools, from a mapping or from texts such as `race: Minority=Black,Hispanic`."""
    if isinstance(value, Mapping):
        if not all(isinstance(of_column, Mapping) for of_column in value.values()):
            raise ValueError("give each pool a name, as in {race: {Minority: [Black, Hispanic]}}")
        return value
    pools: dict[str, dict[str, list[str]]] = {}
    for text in as_list(value):
        if not (parts := re.fullmatch("([^:=]+)[:=](.+?)[:=](.+)", str(text))):
            raise ValueError("write each one as in race: Minority=Black,Hispanic")
        levels = next(csv.reader([parts[3]], skipinitialspace=True))
        pools.setdefault(parts[1].strip(), {}).setdefault(parts[2].strip(), []).extend(map(str.strip, levels))
    return pools


def _check_pools(pools: dict[str, dict[str, list[str]]]) -> dict[str, dict[str, list[str]]]:
    for column, of_column in pools.items():
        if not of_column or not all(name.strip() and levels for name, levels in of_column.items()):
            raise ValueError(f"each pool of {column} needs a name and one level or more")
        for kind, texts in (("name", of_column), ("level", [each for levels in of_column.values() for each in levels])):
            seen = set()
            for text in texts:
                if level_key(text) in seen:
                    raise ValueError(f"the pools of {column} have the {kind} {quoted(text)} twice")
                seen.add(level_key(text))
    return pools


Pools = Annotated[dict[str, dict[Text, Texts]], BeforeValidator(_as_pools), AfterValidator(_check_pools)]
Crossings = Annotated[list[str], BeforeValidator(_as_crossings)]
Bands = Annotated[dict[str, list[float]], BeforeValidator(_as_edges), AfterValidator(_check_edges)]
