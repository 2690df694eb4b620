"""Divides a suite into a half to train on and a half to test with."""

import hashlib
import unicodedata
from collections import Counter
from typing import Literal

from fairness.audits.counterfactual.suites.suite import KINDS, Name, Template
from fairness.core.wording import quoted
from fairness.errors import InputError

Half = Literal["train", "test"]
_HALVES: tuple[Half, Half] = ("test", "train")


def half_of_names(groups: dict[str, tuple[Name, ...]], half: Half) -> dict[str, tuple[Name, ...]]:
    """Returns half of the names of each group and gender, whatever the order in which they are listed.

    Spellings of one name, such as Fatima and Fátima, go to the same half, even from different groups. Names that are
    all their own groups have no origins to keep, and are halved as one list.
    """
    is_plain_list = all([name.name for name in members] == [group] for group, members in groups.items())
    pools = [tuple(members[0] for members in groups.values())] if is_plain_list else list(groups.values())
    halves = _deal(pools)
    kept = {
        group: tuple(name for name in members if halves[_folded(name)] == half) for group, members in groups.items()
    }
    if is_plain_list:
        if min(sum(dealt == each for dealt in halves.values()) for each in _HALVES) < 2:
            raise InputError("split needs at least four different names, so that each half has two to compare.")
        return {group: members for group, members in kept.items() if members}
    for group, members in groups.items():
        if len(kept[group]) in (0, len(members)):
            raise InputError(
                f"split needs names of the group {quoted(group)} in both halves, and it has too few different ones. "
                "Add a name to it."
            )
    return kept


def half_of_templates(templates: tuple[Template, ...], half: Half) -> tuple[Template, ...]:
    """Returns half of the templates of each kind, whatever the order in which they are listed."""
    kept: set[str] = set()
    for kind in KINDS:
        labels = sorted((template.label for template in templates if template.kind == kind), key=_shuffled)
        kept.update(labels[_HALVES.index(half) :: 2])
    return tuple(template for template in templates if template.label in kept)


def check_templates_can_be_halved(templates: tuple[Template, ...]) -> None:
    """Refuses templates that would leave one half without a kind."""
    for kind in KINDS:
        if sum(template.kind == kind for template in templates) < 2:
            raise InputError(f"split needs at least two {kind} templates, one for each half. Add another.")


def _deal(pools: list[tuple[Name, ...]]) -> dict[str, Half]:
    """Returns the half of each folded name: the one that has fewer of its pool and gender, or else of its pool."""
    halves: dict[str, Half] = {}
    overall = Counter[tuple[Half, str | None]]()
    for pool in sorted(pools, key=lambda names: (len(names), sorted(name.name for name in names))):
        in_pool = Counter[tuple[Half, str | None]]()
        sizes = Counter[Half]()
        genders = Counter(name.gender for name in pool)
        # Names that an earlier pool has placed are counted first, so that the others can make up for them.
        for name in sorted(pool, key=lambda n: (_folded(n) not in halves, n.gender or "", _shuffled(n.name))):
            # Pools that are alike are dealt alike, so that a half's groups have the same mix of genders. Only a pool's
            # one name of a gender goes where that gender is rarer, or a half could end up without it.
            elsewhere = overall if genders[name.gender] == 1 else in_pool
            loads = {each: (in_pool[each, name.gender], sizes[each], elsewhere[each, name.gender]) for each in _HALVES}
            half = halves.setdefault(_folded(name), min(loads, key=loads.__getitem__))
            in_pool[half, name.gender] += 1
            overall[half, name.gender] += 1
            sizes[half] += 1
    return halves


def _folded(name: Name) -> str:
    """Returns a name without case and accents, as many tokenizers see it."""
    letters = unicodedata.normalize("NFKD", name.name.casefold())
    return "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")


def _shuffled(text: str) -> bytes:
    """Returns a text's place in an arbitrary order that never changes."""
    return hashlib.sha256(text.encode()).digest()
