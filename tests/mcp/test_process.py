"""`runlore mcp` as a host sees it: a process, its pipes and its signals."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from tests.served import files_hold

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


@pytest.fixture
def start(tmp_path):
    started = []

    def start(**variables):
        process = subprocess.Popen(
            [sys.executable, "-m", "runlore", "mcp", "--data", tmp_path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, **variables},
        )
        started.append(process)
        assert ask(process, "initialize", HELLO)["serverInfo"]["name"] == "runlore"
        send(process, method="notifications/initialized")
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()


def send(process, **message):
    print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)


def ask(process, method, params):
    send(process, id=1, method=method, params=params)
    return json.loads(process.stdout.readline())["result"]


def use(process, name, **arguments):
    return ask(process, "tools/call", {"name": name, "arguments": arguments})["structuredContent"]


def test_the_handshake_does_not_wait_for_the_model(start):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        endpoint = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        process = start(RUNLORE_EMBEDDER_BASE_URL=endpoint)
        assert len(ask(process, "tools/list", {})["tools"]) == 5
        connection, _ = silent.accept()
        with connection:
            # The model's first request is still there, unanswered and not given up.
            connection.settimeout(0.2)
            with pytest.raises(TimeoutError):
                while connection.recv(65_536):
                    pass


def test_warnings_stay_off_standard_output(start, tmp_path):
    process = start(RUNLORE_EMBEDDER_MODEL=str(tmp_path / "no-model"))
    assert use(process, "recall", query="rent")["degraded"]
    rest, errors = process.communicate(timeout=60)
    assert (process.returncode, rest) == (0, "")
    assert "words alone" in errors


@pytest.mark.parametrize("ending", ["input closes", "SIGTERM"])
def test_however_the_host_ends_it_the_files_are_scrubbed(start, tmp_path, ending):
    process = start()
    use(process, "forget", id=use(process, "append", content="The safe word is xylocarp.")["id"])
    assert files_hold(tmp_path, "xylocarp")
    process.send_signal(signal.SIGTERM) if ending == "SIGTERM" else process.stdin.close()
    assert process.wait(timeout=60) == 0
    assert not files_hold(tmp_path, "xylocarp")
