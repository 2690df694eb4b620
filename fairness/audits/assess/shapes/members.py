"""Finds the members of a list column, and gives each the name of a variable: `column: member`."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fairness.audits.assess.grouping_settings import CROSS
from fairness.core.text_values import level_key
from fairness.core.wording import listed, quoted, suggestion
from fairness.engines.nested import nested_functions
from fairness.engines.table import Table
from fairness.errors import InputError
from fairness.tables.list_texts import unquoted

# A list with more members than this is not assessed whole. Single ones can be named, up to the second limit.
MAX_MEMBERS, _MAX_SPELLINGS = 100, 10_000


@dataclass(frozen=True)
class Member:
    """A member of a list column, or a pool of several. `spellings` are its forms in the table."""

    variable: str
    spellings: frozenset[str]
    may_be_in_every_row: bool


@dataclass(frozen=True)
class Members:
    """The members of the list column `column`, by `_key`, in alphabetical order."""

    column: str
    by_key: Mapping[str, Member]

    @classmethod
    def of(cls, table: Table, position: int, pools: Mapping[str, Sequence[str]]) -> "Members":
        """Reads the column. Spellings merge as those of groups do, and the commonest names the member."""
        column, is_text = table.schema.names[position], position in table.schema.text.lists
        counts = nested_functions(table).count_members(table, position, _MAX_SPELLINGS)
        rows = {spelling: count for spelling, count in counts.items() if spelling is not None}
        if len(rows) > _MAX_SPELLINGS:
            raise InputError(
                f"The lists in {quoted(column)} have over {_MAX_SPELLINGS:,} different members, so they look like "
                "words, IDs or measurements. Choose a column that lists groups."
            )
        names, spellings = dict[str, str](), defaultdict[str, list[str]](list)
        for spelling in sorted(rows, key=lambda each: (-rows[each], each)):
            if name := _shown(unquoted(spelling) if is_text else spelling):
                names.setdefault(_key(name), name)
                spellings[_key(name)].append(spelling)
        if not names:
            raise InputError(f"The lists in {quoted(column)} are all empty or missing, so there are no groups.")
        pooled = {}
        for pool, parts in pools.items():
            if unknown := [part for part in parts if _key(part) not in spellings]:
                raise _no_member_error("pool", unknown[0], column, list(names.values()))
            pooled[_key(pool)] = [spelling for part in parts for spelling in spellings.pop(_key(part))]
        if taken := [pool for pool in pools if _key(pool) in spellings]:
            raise InputError(f"The pool {quoted(taken[0])} is named like a member of {quoted(column)} that it lacks.")
        names |= {_key(pool): _shown(pool) for pool in pools}
        members = {
            key: Member(f"{column}: {names[key]}", frozenset(forms), sum(map(rows.__getitem__, forms)) >= counts[None])
            for key, forms in sorted((spellings | pooled).items())
        }
        return cls(column, members)

    def every(self) -> list[Member]:
        """Returns all the members, or raises if they are too many to assess at once."""
        members = list(self.by_key.values())
        if len(members) > MAX_MEMBERS:
            raise InputError(
                f"The lists in {quoted(self.column)} have {len(members):,} different members, and the limit is "
                f"{MAX_MEMBERS}. Name those that matter as sensitive variables, as in {quoted(members[0].variable)}, "
                "or join some with pool."
            )
        return members

    def named(self, name: str, setting: str) -> Member:
        """Returns the member that `setting` names."""
        if _key(name) not in self.by_key:
            known = [each.variable.removeprefix(f"{self.column}: ") for each in self.by_key.values()]
            raise _no_member_error(setting, name.strip(), self.column, known)
        return self.by_key[_key(name)]


def _shown(text: str) -> str:
    """Returns a member's name on one line, and in a form that cannot be taken for an intersection."""
    spaced = f" {' '.join(unicodedata.normalize('NFC', text).split())} "
    return spaced.replace(CROSS, CROSS.upper()).strip()


def _key(text: str) -> str:
    return level_key(_shown(text))


def _no_member_error(setting: str, name: str, column: str, known: Sequence[str]) -> InputError:
    return InputError(
        f"{setting} names {quoted(name)}, which is in none of the lists in {quoted(column)}. "
        f"They have {listed(map(quoted, known))}.{suggestion(name, known)}"
    )
