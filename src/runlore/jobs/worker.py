"""The worker: one thread for each kind of background work, so that none holds up another."""

import logging
import threading
from collections.abc import Callable

from runlore.jobs import leases, upkeep
from runlore.jobs.closing import close_episodes
from runlore.jobs.deliveries import Deliveries, deliver
from runlore.jobs.helix import carry_over
from runlore.jobs.judging import judge_waiting
from runlore.memory.service import Service
from runlore.model.errors import Unavailable
from runlore.model.records import JobKind

# Does a little work, and says whether there may be more.
Step = Callable[[Service], bool]

_POLL_SECONDS = 0.5
_SWEEP_SECONDS = 60
_SECONDS_AFTER_A_FAULT = 3
# Work that is cut off at a stop is taken up again later, so a stop need not wait long.
_STOP_SECONDS = 5

log = logging.getLogger(__name__)


class Worker:
    """Any number may share a store."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._steps: list[Step] = [
            close_episodes,
            upkeep.embed_waiting,
            judge_waiting,
            upkeep.scrub_when_due,
        ]
        if service.helix:
            self._steps.append(carry_over)
        self._lanes: list[tuple[threading.Thread, threading.Event]] = []
        self._stopping = threading.Event()

    def start(self) -> None:
        for step in self._steps:
            self._start_lane(step, _POLL_SECONDS, threading.Event())
        self._start_lane(upkeep.sweep, _SWEEP_SECONDS, threading.Event())
        receiver_free = threading.Event()
        self._start_lane(Deliveries(receiver_free).start_next, _POLL_SECONDS, receiver_free)

    def stop(self) -> None:
        """End the threads, and take what was forgotten out of the store's files."""
        self._stopping.set()
        for _, wake in self._lanes:
            wake.set()
        for thread, _ in self._lanes:
            thread.join(_STOP_SECONDS)
        try:
            upkeep.scrub_now(self._service)
        except Unavailable as error:
            log.warning("The files are scrubbed at the next start. %s", error.message)

    def run_pending(self) -> None:
        """Do all the work that is due, on this thread."""
        upkeep.sweep(self._service)
        while any(step(self._service) for step in self._steps):
            pass
        while leases.run_next(self._service, JobKind.WEBHOOK, deliver):
            pass

    def _start_lane(self, step: Step, seconds: float, wake: threading.Event) -> None:
        name = f"runlore-{step.__name__}"
        thread = threading.Thread(None, self._loop, name, (step, seconds, wake), daemon=True)
        self._lanes.append((thread, wake))
        thread.start()

    def _loop(self, step: Step, seconds: float, wake: threading.Event) -> None:
        while not self._stopping.is_set():
            try:
                pause = 0 if step(self._service) else seconds
            except Unavailable as error:
                log.warning(error.message)
                pause = _SECONDS_AFTER_A_FAULT
            except Exception:
                log.exception("background work crashed")
                pause = _SECONDS_AFTER_A_FAULT
            wake.wait(pause)
            wake.clear()
