"""Kill a real server in the middle of each kind of write, and check what it left.

python -m bench.kills [--postgres URL] [--kills 200] [--seed 0]

Each round has a tenant of its own. After the kill and a restart, the tenant must be exactly as an
undisturbed one is before that write, or exactly as after it: after it, if the write was
acknowledged. The write is then sent again, and the tenant must be as after one such write.
"""

import random
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from itertools import count

import httpx2
import sqlalchemy as sa

from bench.live import arguments, ask, live_server
from bench.prose import sentence

# In what is superseded, forgotten or erased, and nowhere else.
DOOMED = "Quillon"
SCOPE = "project:menu"
# A repeat adds to these, and the worker changes them when it likes.
_BOOKKEEPING = {"audit", "jobs"}

_random = random.Random(0)
TEXTS = [sentence(_random) for _ in range(12)]
TURNS = [
    {"role": "user", "text": text, "observations": [sentence(_random)]}
    for text in (f"I moved our invoices to {DOOMED}.", *TEXTS[:4])
]
ENTRIES = [{"type": "decision", "content": text} for text in TEXTS[4:11]]
ENTRIES.append({"type": "approved_pattern", "content": TEXTS[11]})


# Each sends the acknowledged writes that it builds on, and returns the write to be cut short.
def ingest(http):
    ask(http, "POST", "/ingestion/memory", turns=TURNS[:1], scope=SCOPE)
    return "POST", "/ingestion/memory", {"turns": TURNS, "scope": SCOPE}


def append(http):
    batch = {"workspaceId": "menu", "runId": "r", "entries": ENTRIES, "idempotencyKey": "once"}
    return "POST", "/v1/memory/append-batch", batch


def consolidate(http):
    run = {"workspaceId": "menu", "runId": "r"}
    ask(http, "POST", "/v1/memory/append-batch", entries=ENTRIES, layer="Session", **run)
    return "POST", "/v1/memory/consolidate", {"goal": "Tidy the billing", **run}


def _consolidated_turn(http):
    sent = ask(http, "POST", "/ingestion/memory", turns=TURNS[:2], scope=SCOPE, session_id="s")
    ask(http, "POST", "/v1/memory/consolidate", workspaceId="menu", runId="s")
    return sent["turn_ids"][0]


def supersede(http):
    old = _consolidated_turn(http)
    return "POST", "/ingestion/memory", {"turns": TURNS[2:3], "scope": SCOPE, "supersedes": [old]}


def forget(http):
    return "DELETE", f"/ingestion/memory/turns/{_consolidated_turn(http)}", {}


def erase(http):
    _consolidated_turn(http)
    target = {"kind": "scope", "value": SCOPE}
    return "POST", "/me/deletions", {"target": target, "idempotency_key": "once"}


WRITES = (ingest, append, consolidate, supersede, forget, erase)
REMOVALS = (supersede, forget, erase)


class Trial:
    def __init__(self, server, seed):
        self._server, self._random, self._numbers = server, random.Random(seed), count()
        schema = sa.MetaData()
        schema.reflect(server.store.engine)
        self._tables = {name: t for name, t in schema.tables.items() if "tenant" in t.columns}
        # Each tenant with its key and the state in which it must stay.
        self._settled = []
        self.outcomes = defaultdict(Counter)

    def run(self, write, kills):
        before, after, span = self._rehearse(write)
        for _ in range(kills):
            tenant, key, request = self._prepare(write)
            acknowledged = self._kill_during(key, request, self._random.uniform(0, span))
            self._server.start()
            left = self._state(tenant, key)
            _require(
                left, [after] if acknowledged else [before, after], f"{write.__name__}, killed"
            )
            self._send(key, request)
            _require(self._state(tenant, key), [after], f"{write.__name__}, sent again")
            self._settled.append((tenant, key, after))

            outcome = "undone" if left == before else "done, unacknowledged"
            self.outcomes[write.__name__]["acknowledged" if acknowledged else outcome] += 1
            # So that kills keep falling on both sides of the commit, however fast the machine is.
            span *= 1.06 if left == before else 0.92

    def check_all_again(self):
        """Later kills must have lost nothing of earlier rounds, and brought nothing back."""
        for tenant, key, state in self._settled:
            _require(self._state(tenant, key), [state], f"{tenant}, at the end")
        if self._server.store.embedded:
            with self._server.store.connect() as connection:
                _require(
                    connection.exec_driver_sql("PRAGMA integrity_check").scalar(), ["ok"], "file"
                )

    def _rehearse(self, write):
        """An undisturbed tenant before and after, and a span of CPU time that covers the write."""
        tenant, key, request = self._prepare(write)
        before, started = self._state(tenant, key), self._server.cpu_seconds()
        self._send(key, request)
        spent = self._server.cpu_seconds() - started
        after = self._state(tenant, key)
        assert before != after
        if write in REMOVALS:
            assert before["doomed"] and not after["doomed"]
        return before, after, 1.5 * spent

    def _prepare(self, write):
        tenant = f"round-{next(self._numbers)}"
        key = self._server.new_key(tenant=tenant)
        with self._server.client(key) as http:
            return tenant, key, write(http)

    def _send(self, key, request):
        method, path, fields = request
        with self._server.client(key) as http:
            ask(http, method, path, **fields)

    def _kill_during(self, key, request, cpu_seconds):
        """Kills once the server has worked that long, or answered. Returns whether it answered."""
        method, path, fields = request
        answers = []

        def send(http):
            with suppress(httpx2.TransportError):
                answers.append(http.request(method, path, json=fields))

        with self._server.client(key) as http:
            sender = threading.Thread(target=partial(send, http))
            moment = self._server.cpu_seconds() + cpu_seconds
            sender.start()
            while sender.is_alive() and self._server.cpu_seconds() < moment:
                time.sleep(0.0002)
            self._server.kill()
            sender.join()
        assert not self._server.errors, self._server.errors
        return any(answer.raise_for_status() for answer in answers)

    def _state(self, tenant, key):
        """All that two tenants with the same history share: not their ids, nor their times."""
        deadline = time.monotonic() + 60
        # What a kill left without vectors, the worker embeds.
        while (rows := self._rows(tenant)) and any(map(_lacks_vectors, rows["memories"])):
            assert time.monotonic() < deadline, "a memory was never embedded"
            time.sleep(0.05)
        with self._server.client(key) as http:
            found = ask(http, "POST", "/recall", q="invoices", top_k=100)["hits"]
        return {
            "rows": {name: len(each) for name, each in rows.items() if name not in _BOOKKEEPING},
            "memories": sorted(
                (m.kind, m.status, m.content, m.confidence) for m in rows["memories"]
            ),
            "episodes": sorted((e.run_id, bool(e.closed_at), e.summary) for e in rows["episodes"]),
            "recalled": sorted(hit["text"] for hit in found["turns"] + found["observations"]),
            "doomed": DOOMED.lower() in str(rows).lower(),
        }

    def _rows(self, tenant):
        with self._server.store.snapshot() as connection:
            return {
                name: connection.execute(table.select().where(table.c.tenant == tenant)).all()
                for name, table in self._tables.items()
            }


def _lacks_vectors(memory):
    return memory.embedded_with is None


def _require(found, allowed, when):
    if found not in allowed:
        raise AssertionError(f"{when}: found\n{found}\nbut allowed are only\n{allowed}")


def kill_often(postgres, kills, seed=0):
    """Returns how the kills of each write fell. Any fault is an AssertionError."""
    with live_server(postgres) as server:
        trial = Trial(server, seed)
        for index, write in enumerate(WRITES):
            trial.run(write, len(range(index, kills, len(WRITES))))
        trial.check_all_again()
        return trial.outcomes


def main():
    parser = arguments(__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name, outcomes in kill_often(options.postgres, options.kills, options.seed).items():
        print(f"{name:12}", "; ".join(f"{n} {outcome}" for outcome, n in sorted(outcomes.items())))
    print(f"{options.kills} kills: nothing lost, doubled, half done or brought back")


if __name__ == "__main__":
    main()
