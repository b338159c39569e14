"""Carrying the store's writes over to HelixDB.

There are no job rows. A scope that changed after its mark is the job, so a write costs nothing more
and none can be lost.
"""

import logging
import time
from collections import defaultdict, deque
from collections.abc import Callable
from datetime import timedelta

from runlore.index.helix import Helix
from runlore.index.helix.errors import HelixUnavailable
from runlore.index.helix.graph import Mark, Place
from runlore.index.helix.projection import project
from runlore.memory.service import Service
from runlore.model.errors import ConfigurationError
from runlore.store import helix_marks, scopes

_CHANGES_AT_ONCE = 32
_PAUSE_SECONDS = (0.5, 1, 2, 5)
_TURN_WAIT_SECONDS = 60

log = logging.getLogger(__name__)


def carry_over(service: Service) -> bool:
    """Carry the next few changes of one scope. Returns whether more are known to wait.

    Having caught up it says no, even if writes came meanwhile: the pause gathers them into one
    transaction, which costs a fraction of many.
    """
    helix = service.helix
    if helix is None or service.now() < helix.progress.retry_at:
        return False
    progress = helix.progress
    try:
        more = _carry_next(service, helix)
    except HelixUnavailable as error:
        if not progress.failures:
            log.warning("%s Writes wait for it in the store.", error.message)
        pause = _PAUSE_SECONDS[min(progress.failures, len(_PAUSE_SECONDS) - 1)]
        progress.retry_at = service.now() + timedelta(seconds=pause)
        progress.failures += 1
        progress.compared = False
        return False
    if progress.failures and progress.compared:
        log.info("HelixDB is back.")
        progress.failures = 0
    return more


def rebuild(service: Service, report: Callable[[int, int], None]) -> int:
    """Empty HelixDB and fill it from the store. Returns how many changes that took.

    `report` is told how many of them are done, and how many there are.
    """
    helix = service.helix
    if helix is None:
        raise ConfigurationError("Name the HelixDB to rebuild, with --helix or RUNLORE_HELIX.")
    if helix.embedded:
        helix.embedded.claim()
    deadline = time.monotonic() + _TURN_WAIT_SECONDS
    while time.monotonic() < deadline:
        with helix_marks.writer_turn(service.store) as ours:
            if ours:
                return _refill(service, helix, report)
        time.sleep(0.01)
    raise HelixUnavailable("Another process keeps writing to HelixDB. Stop it, and try again.")


def _refill(service: Service, helix: Helix, report: Callable[[int, int], None]) -> int:
    with service.store.connect() as connection:
        tenants = scopes.tenant_names(connection)
    # First, so that a worker sees the backlog if this is cut off.
    helix_marks.start_over(service.store)
    if helix.embedded:
        helix.embedded.erase()
    else:
        for place in helix.writer.sequences():
            if place.tenant in tenants:
                helix.writer.clear(place)

    done = total = 0
    for tenant in tenants:
        with service.store.read(tenant) as db:
            total += helix_marks.backlog(db)
    for place in _behind(service):
        more = True
        while more:
            count, more = _carry(service, helix, place)
            done += count
            report(min(done, total), total)
    return total


def _carry_next(service: Service, helix: Helix) -> bool:
    progress = helix.progress
    if progress.compared and not progress.waiting:
        progress.waiting.extend(_behind(service))
        progress.unfinished = False
        if not progress.waiting:
            return False
    if helix.embedded:
        # Before the turn, which is no use to a process that cannot have the folder.
        helix.embedded.claim()
    with helix_marks.writer_turn(service.store) as ours:
        if not ours:
            return False
        if not progress.compared:
            _compare_marks(service, helix)
            progress.compared = True
            progress.waiting = deque(dict.fromkeys([*progress.waiting, *_behind(service)]))
        if not progress.waiting:
            return False
        # A scope that fails or has more to carry waits for the others, so it holds none up.
        place = progress.waiting.popleft()
        _, more = _carry(service, helix, place)
        progress.unfinished |= more
        return bool(progress.waiting) or progress.unfinished or not progress.compared


def _behind(service: Service) -> list[Place]:
    with service.store.connect() as connection:
        return [Place(*names) for names in helix_marks.behind(connection)]


def _compare_marks(service: Service, helix: Helix) -> None:
    """Set back the marks of a HelixDB that is new, or lost writes that it had not synced."""
    carried = helix.writer.sequences()
    with service.store.connect() as connection:
        marks = helix_marks.all_marks(connection)
    wrong: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for (tenant, scope), sequence in marks.items():
        there = carried.get(Place(tenant, scope), 0)
        if there != sequence:
            # One that is ahead is looked at again too: the store may be an older backup.
            wrong[tenant][scope] = there if there < sequence else 0
    for tenant, corrected in wrong.items():
        helix_marks.save(service.store, tenant, corrected)


def _carry(service: Service, helix: Helix, place: Place) -> tuple[int, bool]:
    """One transaction. Returns how many changes it finished, and whether more are waiting."""
    seen = helix.writer.mark(place)
    with service.store.read(place.tenant) as db:
        last = scopes.changed(db, [place.scope])[place.scope]
        origin = helix_marks.origin(db)
        if seen.sequence < helix_marks.of(db, [place.scope]).get(place.scope, 0):
            # It has lost writes here, so it may have elsewhere.
            helix.progress.compared = False
    if seen.step and (seen.origin != origin or seen.sequence + bool(seen.after) > last):
        # It holds another store's writes, or some that this one has lost to an older backup.
        seen = helix.writer.clear(place)

    with service.store.read(place.tenant) as db:
        changes = helix_marks.changes(
            db,
            place.scope,
            first=seen.sequence + 1,
            after=seen.after,
            last=last,
            limit=_CHANGES_AT_ONCE,
        )
    ids = [id for _, id in changes]
    held = helix.writer.held(place, ids)
    with service.store.read(place.tenant) as db:
        change, finished = project(db, ids, held, service.embedder.name)

    reached = Mark(last, origin=origin)
    if finished < len(changes) or finished == _CHANGES_AT_ONCE:
        sequence, id = changes[finished - 1] if finished else (seen.sequence + 1, seen.after)
        reached = Mark(sequence - 1, id, origin)
    helix.writer.apply(place, seen, reached, change)
    helix_marks.save(service.store, place.tenant, {place.scope: reached.sequence})
    return finished, reached.sequence < last
