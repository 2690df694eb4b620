"""Drops every step that cannot change the outputs, which is known as program slicing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairness.errors import InputError
from fairness.sas.datastep.program import Assign, Branch, Fail, Step, Variable, successors, variables_read

_MAX_BITS = 4_000_000_000
"""Bounds memory, since the analysis holds one bit for each variable at each step."""
_MAX_VISITS = 5_000_000
"""Bounds time, since the analysis repeats over a loop until nothing changes."""


@dataclass(frozen=True)
class ProgramSlice:
    """The steps that remain. `needed` has the keys of the variables whose value at the start may matter."""

    steps: tuple[Step, ...]
    start: int
    needed: frozenset[str]


def slice_for(steps: Sequence[Step], outputs: Sequence[Variable]) -> ProgramSlice:
    """Returns the steps that the outputs depend on, with their jumps pointing at the steps that remain."""
    analysis = _Liveness(steps, outputs)
    analysis.run()
    if any(analysis.next_kept[index] is None for index in analysis.reachable):
        raise InputError("The score code has a loop that never ends.")
    kept = sorted(analysis.kept)
    renumbered: dict[int | None, int] = {old: new for new, old in enumerate([*kept, len(steps)])}

    def new_index(target: int) -> int:
        """Returns the index, among the kept steps, at which a row that goes to `target` arrives."""
        return renumbered[analysis.next_kept[target]]

    sliced: list[Step] = []
    for step in (steps[index] for index in kept):
        if isinstance(step, Branch):
            step = replace(step, otherwise=new_index(step.otherwise))
        sliced.append(step if isinstance(step, Fail) else replace(step, then=new_index(step.then)))
    return ProgramSlice(tuple(sliced), new_index(0), analysis.live_at_start())


class _Liveness:
    """A backward liveness analysis, which finds the steps to keep. See Weiser (1984), "Program Slicing".

    An assignment is kept if its variable is live, that is, may be read later. A branch is kept if its arms lead to
    different kept steps. The index after the last step stands for the program's end, where the outputs are live.

    Attributes:
        reachable: The indexes of the steps that a row can reach, last first.
        kept: The indexes of the steps to keep.
        live: For each index, the variables that are live before that step, as a set of bits.
        next_kept: For each index, the first kept step that a row reaches from there, or None if none is known.
    """

    def __init__(self, steps: Sequence[Step], outputs: Sequence[Variable]) -> None:
        self._steps, self._visits = steps, 0
        self._bit_positions: dict[str, int] = {}
        self.reachable = _reachable(steps)
        self.kept: set[int] = set()
        self.live = [0] * len(steps) + [sum({self._bit(each) for each in outputs})]
        self._reset_next_kept()

    def run(self) -> None:
        """Goes through the steps backwards: once, or if the program has a loop, until nothing changes."""
        has_loop = any(target <= index for index in self.reachable for target in successors(self._steps[index]))
        while True:
            kept_before = len(self.kept)
            self._visits += len(self.reachable)
            changes = [self._update(index) for index in self.reachable]
            if not (has_loop and any(changes)):
                return
            if len(self.kept) > kept_before:
                # What a backward jump saw is out of date.
                self._reset_next_kept()

    def live_at_start(self) -> frozenset[str]:
        """Returns the keys of the variables that are live before the first step."""
        return frozenset(key for key, position in self._bit_positions.items() if self.live[0] >> position & 1)

    def _update(self, index: int) -> bool:
        """Works out one step from the steps that follow it, and returns whether anything about it changed."""
        step, live, destinations = self._steps[index], 0, set()
        for target in successors(step):
            live |= self.live[target]
            destinations.add(self.next_kept[target])
        destinations.discard(None)
        if isinstance(step, Assign) and step.target.key in self._bit_positions and live & self._bit(step.target):
            self.kept.add(index)
            # The value that the variable had before is overwritten.
            live ^= self._bit(step.target)
        elif isinstance(step, Fail) or len(destinations) > 1:
            self.kept.add(index)
        if index in self.kept:
            destinations = {index}
            for variable in variables_read(step):
                live |= self._bit(variable)
        before = self.live[index], self.next_kept[index]
        self.live[index], self.next_kept[index] = live, next(iter(destinations), None)
        return before != (live, self.next_kept[index])

    def _reset_next_kept(self) -> None:
        """Forgets where every step leads, except the kept ones and the end, which lead to themselves."""
        end = len(self._steps)
        self.next_kept: list[int | None] = [*(index if index in self.kept else None for index in range(end)), end]

    def _bit(self, variable: Variable) -> int:
        """Returns the variable's bit in a set, and counts the call towards the limits."""
        self._visits += 1
        if self._visits > _MAX_VISITS or len(self._bit_positions) * len(self._steps) > _MAX_BITS:
            raise InputError("The score code is too large: too many variables depend on one another. Simplify it.")
        return 1 << self._bit_positions.setdefault(variable.key, len(self._bit_positions))


def _reachable(steps: Sequence[Step]) -> list[int]:
    """Returns the indexes of the steps that can be reached from the start, in descending order."""
    seen, waiting = {len(steps)}, [0]
    while waiting:
        if (index := waiting.pop()) not in seen:
            seen.add(index)
            waiting.extend(successors(steps[index]))
    return sorted(seen, reverse=True)[1:]
