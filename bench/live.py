"""A store of its own, and a real server process on loopback to try it through."""

import argparse
import multiprocessing
import os
import re
import resource
import tempfile
import time
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import httpx2
import psycopg
import sqlalchemy as sa

from runlore.access.keys import issue_key
from runlore.model.access import Capability
from runlore.model.clock import system_clock
from runlore.server.serve import serve
from runlore.settings import read_settings
from runlore.store.database import Store

TENANT = "acme"
_START_SECONDS = 180

# Importing is most of a start, so servers are forked from a process that has done only that.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *(__name__, "runlore.server.mcp.http", "alembic.command", "huggingface_hub.file_download"),
        *("sqlalchemy.dialects.sqlite", "sqlalchemy.dialects.postgresql"),
    ]
)


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--postgres", metavar="URL", help="make a database on this server; SQLite without it"
    )
    return parser


@contextmanager
def fresh_database(server_url):
    """The URL of an empty database on that PostgreSQL server. Without a server, None."""
    if not server_url:
        yield None
        return
    name = f"runlore_trial_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield sa.make_url(server_url).set(database=name).render_as_string(hide_password=False)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def live_server(postgres=None, megabytes=None, **settings):
    """`megabytes` caps the memory that the process may allocate."""
    with (
        tempfile.TemporaryDirectory() as folder,
        fresh_database(postgres) as url,
        closing(Server(Path(folder), url, megabytes, settings)) as server,
    ):
        server.start()
        yield server


def _serve(settings, log, megabytes):
    with log.open("ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    if megabytes:
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20,) * 2)
    for name in [name for name in os.environ if name.startswith("RUNLORE_")]:
        del os.environ[name]
    serve(read_settings(host="127.0.0.1", port=0, **settings))


class Server:
    def __init__(self, folder, database_url, megabytes, settings):
        self.data, self._log, self._megabytes = folder / "data", folder / "log", megabytes
        self._settings = {"data": self.data, "database_url": database_url, **settings}
        self.store = Store.open(self.data, database_url, system_clock)
        self.process = self.url = None
        self.key = self.new_key()

    def new_key(self, user="ada", tenant=TENANT):
        self.store.ensure_tenant(tenant)
        with self.store.write(tenant) as tx:
            return issue_key(tx, None, user, Capability)[1]

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key or self.key}"}
        return httpx2.Client(base_url=self.url, headers=headers, timeout=180, trust_env=False)

    def start(self):
        self._log.write_text("")
        given = (self._settings, self._log, self._megabytes)
        self.process = _FORKS.Process(target=_serve, args=given, daemon=True)
        self.process.start()
        self.url = self._wait(lambda: re.search(r"Serving at (http://[\d.:]+)", self.log))[1]
        with self.client() as http:
            self._wait(lambda: http.get("/readyz").json().get("status") == "ok")

    def kill(self):
        self.process.kill()
        self.process.join()

    def close(self):
        if self.process:
            self.kill()
        self.store.close()

    @property
    def log(self):
        return self._log.read_text()

    @property
    def errors(self):
        """The errors that the present process has logged."""
        return re.findall(r'^.*"level": "(?:error|critical)".*$', self.log, re.MULTILINE)

    def megabytes(self, figure="VmRSS"):
        """The memory in use now, or with `VmHWM` the most that ever was."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{figure}:\s*(\d+)", status)[1]) / 1024

    def cpu_seconds(self):
        # The clock of another process, as clock_getcpuclockid(3) names it on Linux.
        return time.clock_gettime(~self.process.pid << 3 | 2)

    def _wait(self, condition):
        deadline = time.monotonic() + _START_SECONDS
        while not (result := condition()):
            if not self.process.is_alive() or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{self.log}")
            time.sleep(0.02)
        return result


def ask(http, method, path, **fields):
    """The answer as JSON. Any status but success is an error."""
    where = "params" if method in ("GET", "DELETE") else "json"
    answer = http.request(method, path, **{where: fields})
    if not answer.is_success:
        raise RuntimeError(f"{method} {path}: {answer.status_code} {answer.text[:500]}")
    return answer.json()
