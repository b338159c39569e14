"""A PostgreSQL server of a test's own, which it may stop."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.services import need

_NEEDED = "PostgreSQL's programs, with pgvector, on PATH"
_PGVECTOR = "SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"


class Cluster:
    def __init__(self):
        pg_ctl = shutil.which("pg_ctl")
        need(pg_ctl, _NEEDED)
        self._programs = Path(pg_ctl).resolve().parent
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="runlore-cluster-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
        self.run("initdb", "data", "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync")
        with (self._folder / "data" / "postgresql.conf").open("a") as file:
            file.write(f"listen_addresses='127.0.0.1'\nport={port}\nunix_socket_directories=''\n")
        self.start()
        with psycopg.connect(self.url) as server:
            has_pgvector = server.execute(_PGVECTOR).fetchone()
        if not has_pgvector:
            self.close()
        need(has_pgvector, _NEEDED)

    def run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        done = subprocess.run(command, cwd=self._folder, user=self._user, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()

    def start(self):
        self.run("pg_ctl", "start", "-D", "data", "--log", "log")

    def stop(self, mode):
        self.run("pg_ctl", "stop", "-D", "data", "--mode", mode)

    def close(self):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self._folder)
