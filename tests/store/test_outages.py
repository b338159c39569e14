"""A database that goes away, or a disk that fills: a retryable error, then recovery."""

import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count, takewhile

import psycopg
import pytest
import sqlalchemy as sa

from runlore.jobs.worker import Worker
from runlore.memory.service import Service
from runlore.settings import read_settings, reveal
from tests.api import Api, texts
from tests.services import POSTGRES_URL
from tests.store.cluster import Cluster
from tests.store.processes import until


@pytest.fixture(scope="module")
def cluster():
    with closing(Cluster()) as cluster:
        yield cluster


@pytest.fixture
def own(cluster, embedder):
    """The API on a new database in a server that the test may stop."""
    name = f"runlore_{uuid.uuid4().hex}"
    cluster.run("createdb", "--maintenance-db", cluster.url, name)
    settings = read_settings(database_url=f"{cluster.url}?dbname={name}")
    with closing(Service.open(settings, embedder=embedder)) as service, Api.of(service) as api:
        yield api


def assert_retryable(answer):
    assert answer.status_code == 503, answer.text
    assert "store_unavailable" in answer.text
    assert answer.headers["Retry-After"]


def try_append(api, content):
    return api.send("POST", "/v1/memory/append", json={"workspaceId": "menu", "content": content})


def recalled(api):
    return texts(api.recall("the oven")["workspaceEntries"])


@pytest.mark.parametrize("mode", ["fast", "immediate"], ids=["stop", "crash"])
def test_the_server_and_its_worker_outlive_a_restart_of_postgres(own, cluster, mode):
    own.append("The oven runs hot.", runId="r")
    job = own.consolidate("r", wait=False, expect=202)["jobId"]

    cluster.stop(mode)
    worker = Worker(own.service)
    worker.start()
    try:
        try:
            assert_retryable(try_append(own, "The oven is lost."))
            assert own.send("GET", "/readyz").status_code == 503
            assert own.send("GET", "/healthz").status_code == 200
        finally:
            cluster.start()
        assert recalled(own) == ["The oven runs hot."]
        until(lambda: own.get(f"/v1/jobs/{job}")["status"] == "done")
    finally:
        worker.stop()


def test_a_crash_of_postgres_amid_writes_loses_and_doubles_none(own, cluster):
    acknowledged, refused, done = [], [], threading.Event()

    def write(writer):
        for number in takewhile(lambda _: not done.is_set(), count()):
            turn = {"role": "user", "text": f"Order {number} of table {writer}."}
            while not (
                sent := own.send("POST", "/ingestion/memory", json={"turns": [turn]})
            ).is_success:
                assert_retryable(sent)
                refused.append(turn)
                time.sleep(0.05)
            acknowledged.append(turn["text"])

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, writer) for writer in range(3)]
        try:
            until(lambda: len(acknowledged) >= 10)
            cluster.stop("immediate")
            until(lambda: refused)
        finally:
            done.set()
            cluster.start()
    for writer in writers:
        writer.result()
    assert sorted(texts(own.items("/v1/memory", limit=200))) == sorted(acknowledged)


def test_pg_dump_and_pg_restore_keep_a_store(own, cluster, embedder):
    own.append("The oven runs hot.")
    cluster.run("pg_dump", "-Fc", "-f", "dump", reveal(own.service.settings.database_url))
    cluster.run("createdb", "--maintenance-db", cluster.url, "restored")
    url = f"{cluster.url}?dbname=restored"
    cluster.run("pg_restore", "--exit-on-error", "-d", url, "dump")
    settings = read_settings(database_url=url, index_passages=0)
    with closing(Service.open(settings, embedder=embedder)) as service, Api.of(service) as api:
        assert recalled(api.using(own.key)) == ["The oven runs hot."]


@pytest.mark.parametrize("database", ["postgres"])
@pytest.mark.parametrize("fault", ["disk_full", "read_only_sql_transaction"])
def test_a_postgres_that_refuses_writes_still_answers_reads(api, postgres_url, fault):
    api.append("The oven runs hot.")
    with psycopg.connect(postgres_url, autocommit=True) as server:
        server.execute(f"""
            CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE {fault}; END';
            CREATE TRIGGER fault BEFORE INSERT ON vectors EXECUTE FUNCTION fail()
        """)
        assert_retryable(try_append(api, "The oven is lost."))
        assert recalled(api) == ["The oven runs hot."]
        server.execute("DROP TRIGGER fault ON vectors")
    api.append("Someone sat on the oven.")
    assert sorted(recalled(api)) == ["Someone sat on the oven.", "The oven runs hot."]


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
