"""Running the server or a lone worker, from the start to a clean stop."""

import logging
import signal
import socket
import sys
import threading
import time
from contextlib import closing
from dataclasses import replace
from typing import Self

import uvicorn

from runlore.access.keys import issue_key
from runlore.jobs.worker import Worker
from runlore.memory.reindex import count_outdated
from runlore.memory.service import Service
from runlore.model.access import Capability
from runlore.model.errors import ConfigurationError
from runlore.model.scopes import DEFAULT_TENANT, DEFAULT_USER, DEFAULT_WORKSPACE
from runlore.server.app import create_app
from runlore.server.http.bounds import BoundedHead
from runlore.server.logs import start_logging
from runlore.settings import Settings
from runlore.store import keys

_SECONDS_FOR_LAST_REQUESTS = 20
# Enough to load the language model. While it downloads, a write leaves its comparing to a job.
_SECONDS_FOR_THE_MODEL = 20
# Longer than clients keep a connection, so that none is closed just as it is used.
_KEEP_ALIVE_SECONDS = 75
# A recall gives up the interpreter's lock dozens of times. Beside a busy thread, each of those
# would cost it the default interval of 5 ms.
_SWITCH_SECONDS = 0.0001

log = logging.getLogger(__name__)


class Running:
    """A server and its worker on background threads, for the length of a `with` block."""

    def __init__(self, service: Service, host: str = "127.0.0.1", port: int = 0) -> None:
        self._socket = _listen(host, port)
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        shown = f"[{shown}]" if ":" in shown else shown
        self.url = f"http://{shown}:{self._socket.getsockname()[1]}"
        config = uvicorn.Config(
            create_app(service),
            http=BoundedHead,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_SECONDS_FOR_LAST_REQUESTS,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([self._socket],), daemon=True
        )
        self._worker = Worker(service)

    def __enter__(self) -> Self:
        self._thread.start()
        while not self._server.started:
            if not self._thread.is_alive():
                raise ConfigurationError("The server did not start. The log says why.")
            time.sleep(0.005)
        self._worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._worker.stop()


def serve(settings: Settings) -> None:
    start_logging(settings.log_level)
    sys.setswitchinterval(_SWITCH_SECONDS)
    stop = stop_signal()
    with closing(replace(Service.open(settings), patience=_SECONDS_FOR_THE_MODEL)) as service:
        if service.needs_backbone:
            service.backbone.prefetch()
        # The port is taken first, so that a start that fails does not use up the first key.
        running = Running(service, settings.host, settings.port)
        _welcome(service, running.url)
        _warn_of_other_vectors(service)
        with running:
            log.info(f"Serving at {running.url}, with the console at /console and /docs.")
            stop.wait()
    log.info("Stopped.")


def work(settings: Settings) -> None:
    start_logging(settings.log_level)
    stop = stop_signal()
    with closing(Service.open(settings)) as service:
        worker = Worker(service)
        worker.start()
        log.info("Working.")
        stop.wait()
        worker.stop()
    log.info("Stopped.")


def stop_signal() -> threading.Event:
    """Set by the first Ctrl-C or SIGTERM. A second one ends the process at once."""
    stop = threading.Event()

    def on_signal(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    return stop


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise ConfigurationError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _welcome(service: Service, url: str) -> None:
    """On a store that has never had a key, make an administrator's and show it this once."""
    with service.store.connect() as connection:
        if keys.any_exists(connection):
            return
    service.store.ensure_tenant(DEFAULT_TENANT)
    with service.store.write(DEFAULT_TENANT) as tx:
        if keys.any_exists(tx.connection):
            return
        _, secret = issue_key(tx, None, DEFAULT_USER, Capability, label="First administrator")
    print(
        "# The administrator's key is shown only this once.",
        f"export AGENT_MEMORY_BASE_URL={url}",
        f"export AGENT_MEMORY_API_KEY={secret}",
        f"export AGENT_MEMORY_WORKSPACE_ID={DEFAULT_WORKSPACE}",
        sep="\n",
        flush=True,
    )


def _warn_of_other_vectors(service: Service) -> None:
    if count := count_outdated(service):
        log.warning(
            f"{count} memories have no vectors of {service.embedder.name}, and are found by words"
            " alone. After a change of embedder, run `runlore reindex`."
        )
