"""An OpenAI-compatible server on loopback that answers from a script.

    with ScriptedLLM({"summary": "..."}, Raw(status=503)) as server:
        LLM(server.url, "model", None, 5)

Each request takes the next reply, and the last one repeats. A reply is a dict (the model's JSON),
a str (its text), a `Raw`, or a function from the `Request` to one of those.
"""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Raw:
    """A fault: an HTTP status, a body that is no completion, a refusal, or no answer at all."""

    status: int = 200
    body: str | None = None
    content: str | None = None
    refusal: str | None = None
    finish_reason: str = "stop"
    hang: bool = False

    def encode(self):
        message = {"role": "assistant", "content": self.content, "refusal": self.refusal}
        choice = {"index": 0, "message": message, "finish_reason": self.finish_reason}
        return (json.dumps({"choices": [choice]}) if self.body is None else self.body).encode()


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def task(self):
        """Extraction, Summary or Verdicts."""
        return self.body["response_format"]["json_schema"]["name"]

    @property
    def data(self):
        return json.loads(self.body["messages"][-1]["content"])


def faithful(request):
    """A model that repeats each source as its fact, and finds every pair compatible."""
    data = request.data
    if request.task == "Extraction":
        return {"sources": [{"id": s["id"], "facts": [s["text"]]} for s in data["sources"]]}
    if request.task == "Verdicts":
        return {"pairs": [{"id": p["id"], "relation": "compatible"} for p in data["pairs"]]}
    return {"summary": " ".join(data["facts"][:2]) or data["goal"] or ""}


class ScriptedLLM(ThreadingHTTPServer):
    def __init__(self, *replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies = list(replies or [faithful])
        self.requests = []
        self.stopping = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def answer(self, request):
        self.requests.append(request)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Raw):
            return reply
        return Raw(content=reply if isinstance(reply, str) else json.dumps(reply))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.answer(Request(self.path, headers, body))
        if reply.hang:
            self.server.stopping.wait()
            return
        payload = reply.encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.send_header("Retry-After-Ms", "1")  # Keeps the client's retries quick.
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass
