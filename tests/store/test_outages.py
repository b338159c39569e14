"""A database that goes away, or a disk that fills: a retryable error, then recovery."""

import socket
import threading
from contextlib import closing, suppress

import psycopg
import pytest
import sqlalchemy as sa

from runlore.jobs.worker import Worker
from runlore.memory.service import Service
from runlore.settings import read_settings
from tests.api import Api, texts
from tests.services import POSTGRES_URL
from tests.store.processes import until


class Cable:
    """A loopback proxy to the tests' PostgreSQL that can be pulled out."""

    def __init__(self, url):
        self._url = sa.make_url(url)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._ends = []
        self.plugged = True
        near = self._url.set(host="127.0.0.1", port=self._listener.getsockname()[1])
        self.url = near.render_as_string(hide_password=False)
        threading.Thread(target=self._accept, daemon=True).start()

    def pull(self):
        self.plugged = False
        while self._ends:
            with self._ends.pop() as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.pull()
        with self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if not self.plugged:
                    near.close()
                    continue
                far = socket.create_connection((self._url.host, self._url.port or 5432))
                self._ends += [near, far]
                for pair in ((near, far), (far, near)):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=pair, daemon=True).start()

    @staticmethod
    def _carry(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


def assert_retryable(answer):
    assert answer.status_code == 503, answer.text
    assert "store_unavailable" in answer.text
    assert answer.headers["Retry-After"]


def try_append(api, content):
    return api.send("POST", "/v1/memory/append", json={"workspaceId": "menu", "content": content})


def recalled(api):
    return texts(api.recall("the oven")["workspaceEntries"])


def test_the_server_and_its_worker_outlive_an_outage_of_postgres(postgres_url, embedder):
    with (
        closing(Cable(postgres_url)) as cable,
        closing(Service.open(read_settings(database_url=cable.url), embedder=embedder)) as service,
        Api.of(service) as api,
    ):
        api.append("The oven runs hot.", runId="r")
        job = api.consolidate("r", wait=False, expect=202)["jobId"]

        cable.pull()
        worker = Worker(service)
        worker.start()
        try:
            assert_retryable(try_append(api, "The oven is lost."))
            assert api.send("GET", "/readyz").status_code == 503
            assert api.send("GET", "/healthz").status_code == 200

            cable.plugged = True
            assert recalled(api) == ["The oven runs hot."]
            until(lambda: api.get(f"/v1/jobs/{job}")["status"] == "done")
        finally:
            worker.stop()


@pytest.mark.parametrize("database", ["postgres"])
def test_a_write_that_loses_its_connection_stores_nothing(api, service, postgres_url):
    def cut_off(connection, cursor, statement, *_):
        if statement == "COMMIT":
            with psycopg.connect(postgres_url) as other:
                other.execute(
                    "SELECT pg_terminate_backend(%s, 5000)", [cursor.connection.info.backend_pid]
                )

    sa.event.listen(service.store.engine, "before_cursor_execute", cut_off)
    assert_retryable(try_append(api, "The oven is lost."))
    sa.event.remove(service.store.engine, "before_cursor_execute", cut_off)
    api.append("The oven runs hot.")
    assert recalled(api) == ["The oven runs hot."]


@pytest.mark.parametrize("database", ["postgres"])
def test_a_database_that_comes_back_older_is_served_as_it_is(api, service, postgres_url):
    name = sa.make_url(postgres_url).database
    api.append("The oven runs hot.")
    service.store.engine.dispose()
    with psycopg.connect(POSTGRES_URL, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}_old TEMPLATE {name}")
        api.append("Someone sat on the oven.")
        assert len(recalled(api)) == 2
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")
        server.execute(f"ALTER DATABASE {name}_old RENAME TO {name}")
    assert recalled(api) == ["The oven runs hot."]


def test_a_full_disk_refuses_writes_and_still_answers_reads(api, service):
    api.append("The oven runs hot.")
    most_pages = 1

    # SQLite gives the same error at this limit as on a full disk.
    @sa.event.listens_for(service.store.engine, "checkout")
    def limit(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {most_pages}")

    long_text = "The fridge hums all night. " * 2_000
    answer = try_append(api, long_text)
    assert_retryable(answer)
    assert "disk is full" in answer.text
    assert recalled(api) == ["The oven runs hot."]

    most_pages = 1_000_000
    api.append(long_text)
    assert len(api.memories()) == 2


def test_a_server_whose_files_cannot_grow_recovers_when_they_can(api, settings, start):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs Linux, to limit a running process")
    server = start("serve", "--data", settings.data, "--port", 0)
    remote = server.api(api.key)
    remote.append("The oven runs hot.")

    before = resource.prlimit(server.child.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.child.pid, resource.RLIMIT_FSIZE, (1, before[1]))
    assert_retryable(try_append(remote, "The oven is lost."))
    assert recalled(remote) == ["The oven runs hot."]

    resource.prlimit(server.child.pid, resource.RLIMIT_FSIZE, before)
    remote.append("Someone sat on the oven.")
    assert sorted(recalled(remote)) == ["Someone sat on the oven.", "The oven runs hot."]
