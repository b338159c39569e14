"""Loading a model in the background, and trying again after a failure."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Literal

from runlore.model.errors import Unavailable

State = Literal["loading", "ready", "failed"]

_FIRST_RETRY_SECONDS = 1.0
_LAST_RETRY_SECONDS = 60.0

_log = logging.getLogger(__name__)


class Loader:
    def __init__(self, what: str, load: Callable[[], None], meanwhile: str) -> None:
        """`meanwhile` tells the log what happens without the model."""
        self.problem: str | None = None
        self._what, self._load, self._meanwhile = what, load, meanwhile
        self._state: State = "loading"
        self._settled = threading.Event()
        self._loading = threading.Lock()
        self._retry_at = 0.0
        self._retry_seconds = _FIRST_RETRY_SECONDS

    @property
    def state(self) -> State:
        """Asking also sets off another attempt at a failed model, when one is due."""
        if self._state == "failed":
            self.start()
        return self._state

    def start(self) -> None:
        """Load in the background, unless that is done, under way or not yet due again."""
        due = self._state != "ready" and time.monotonic() >= self._retry_at
        if due and self._loading.acquire(blocking=False):
            self._settled.clear()
            threading.Thread(target=self._attempt, name="runlore-loader", daemon=True).start()

    def wait(self, timeout: float | None = None) -> bool:
        """Whether the model is ready, once the present attempt to load it has ended."""
        self.start()
        self._settled.wait(timeout)
        return self._state == "ready"

    def _attempt(self) -> None:
        try:
            self._load()
            self._state, self.problem = "ready", None
            self._retry_seconds = _FIRST_RETRY_SECONDS
        except Unavailable as error:
            self._fail(error.message)
        except Exception:
            self._fail(f"Loading {self._what} crashed; the log says why.")
            raise
        finally:
            self._settled.set()
            self._loading.release()

    def _fail(self, problem: str) -> None:
        if problem != self.problem:
            _log.warning("%s %s", problem, self._meanwhile)
        self._retry_at = time.monotonic() + self._retry_seconds
        self._retry_seconds = min(2 * self._retry_seconds, _LAST_RETRY_SECONDS)
        self._state, self.problem = "failed", problem
