"""The order of the turns in each session."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from datetime import datetime

import numpy as np

from runlore.index.candidates import NOBODY, Indices
from runlore.index.columns import with_room
from runlore.model.memory import Kind, Memory

_Session = tuple[str, str | None, str | None]


class Threads:
    def __init__(self, memory_in: Callable[[int], Memory]) -> None:
        self._memory_in = memory_in
        self._sessions: dict[_Session, tuple[int, list[int]]] = {}
        self._opened = 0
        # For each slot: the slot before it, the slot after it, and the number of its session.
        self._links = np.zeros((0, 3), np.intp)

    def add(self, slot: int, memory: Memory) -> None:
        self._links = with_room(self._links, slot + 1)
        if memory.kind is not Kind.TURN:
            self._links[slot] = NOBODY
            return
        if _session(memory) not in self._sessions:
            self._sessions[_session(memory)] = (self._opened, [])
            self._opened += 1
        number, slots = self._sessions[_session(memory)]
        is_last = not slots or self._order(slots[-1]) < self._order(slot)
        at = len(slots) if is_last else bisect_left(slots, self._order(slot), key=self._order)
        before, after = slots[at - 1] if at else NOBODY, NOBODY if is_last else slots[at]
        slots.insert(at, slot)
        self._links[slot, 2] = number
        self._join(before, slot)
        self._join(slot, after)

    def remove(self, slot: int, memory: Memory) -> None:
        if memory.kind is Kind.TURN:
            _, slots = self._sessions[_session(memory)]
            del slots[bisect_left(slots, self._order(slot), key=self._order)]
            self._join(*self._links[slot, :2])
            if not slots:
                del self._sessions[_session(memory)]

    def links(self, slots: Indices | list[int]) -> Indices:
        """A row for each slot: the one before, the one after, and its session."""
        return self._links.take(slots, axis=0)

    def following(self, slots: list[int], count: int) -> Iterator[int]:
        """So many turns after each of some slots."""
        for slot in slots:
            for _ in range(count):
                if (slot := self._links.item(slot, 1)) == NOBODY:
                    break
                yield slot

    def _join(self, first: int, second: int) -> None:
        if first != NOBODY:
            self._links[first, 1] = second
        if second != NOBODY:
            self._links[second, 0] = first

    def _order(self, slot: int) -> tuple[datetime, int, int]:
        memory = self._memory_in(slot)
        return memory.valid_from, memory.arrival, slot


def _session(turn: Memory) -> _Session:
    return turn.owner, turn.agent_id, turn.run_id
