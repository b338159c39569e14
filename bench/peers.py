"""Other memory stores, each installed from PyPI into an environment of its own."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from importlib.metadata import version

from bench.cached_embedder import CACHE
from bench.conversations import TOP

PEERS = {"langgraph": "langgraph==1.3.6", "mem0": "mem0ai==2.2.1"}
TITLES = {"langgraph": "LangGraph's store", "mem0": "Mem0"}
# What Runlore's embedder needs, at the versions that Runlore runs with.
_FOR_THE_MODEL = ("onnxruntime", "tokenizers", "numpy", "huggingface-hub")
_NO_TELEMETRY = {
    "MEM0_TELEMETRY": "False",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
}


class Peer:
    def __init__(self, name, process):
        self.title, self._process = TITLES[name], process

    def add(self, scope, texts):
        """`texts` maps ids to texts."""
        self._ask(scope=scope, texts=texts)

    def seconds(self, clock, scope, queries):
        """How long each search took in the peer's own process, by a clock of the module `time`."""
        return self._ask(scope=scope, queries=queries, top=TOP, clock=clock)

    def _ask(self, **request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        if answer := self._process.stdout.readline():
            return json.loads(answer)
        raise SystemExit(f"{self.title} stopped. Its log is in {CACHE / 'peers'}.")


@contextmanager
def running(name):
    folder, root = CACHE / "peers" / name, CACHE.parent
    _install(folder, [PEERS[name], *(f"{each}=={version(each)}" for each in _FOR_THE_MODEL)])
    own = {"PYTHONPATH": str(root / "src"), "MEM0_DIR": str(folder / "home")}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            [folder / "bin" / "python", "-m", "bench.peer", name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            cwd=root,
            env=os.environ | _NO_TELEMETRY | own,
        ) as process,
    ):
        yield Peer(name, process)


def _install(folder, packages):
    installed = folder / "installed"
    if not installed.exists() or installed.read_text().split() != packages:
        print(f"Installing {packages[0]} into {folder}", flush=True)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        pip = [folder / "bin" / "python", "-m", "pip", "--disable-pip-version-check"]
        subprocess.run([*pip, "install", "--quiet", "--no-compile", *packages], check=True)
        installed.write_text(" ".join(packages))
