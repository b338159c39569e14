"""Real `runlore` processes, and waiting for what they do."""

import re
import subprocess
import sys
import time

import httpx2

from tests.api import Api


def until(condition, seconds=180, explain=str):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"it never happened {explain()}"
        time.sleep(0.05)
    return result


class Process:
    def __init__(self, log, arguments):
        self._log = log
        with log.open("wb") as output:
            command = [sys.executable, "-m", "runlore", *map(str, arguments)]
            self.child = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)

    @property
    def output(self):
        return self._log.read_text()

    def said(self, pattern):
        def look():
            assert self.child.poll() is None, self.output
            return re.search(pattern, self.output)

        return until(look, explain=lambda: self.output)

    def api(self, key, status="ok"):
        http = httpx2.Client(base_url=self.said(r"Serving at (http://[\d.:]+)")[1], timeout=60)
        until(lambda: http.get("/readyz").json()["status"] == status)
        return Api(http, key)

    def kill(self):
        self.child.kill()
        self.child.wait()
