"""A month in the bookshop, with something on every page of the console."""

from calendar import SATURDAY
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from random import Random
from threading import Thread

from runlore.cli.story import opening
from runlore.cli.story.stage import ADMINISTRATOR, Line, Run, Stage
from runlore.jobs.worker import Worker
from runlore.model.access import Capability
from runlore.wire import routes

_DAYS = 29

# What happens, by how many days ago.
_RUNS = {
    **dict(zip((28, 27, 26, 25), opening.RUNS, strict=True)),
    19: Run("storefront", "delivery-dates", "Show delivery dates on the book page", [
        Line("observation", "Orders placed after midnight showed yesterday's date."),
        Line("decision", "Timestamps are stored in UTC."),
        Line("fact", "The warehouse ships on weekdays only."),
    ]),
    16: Run("invoicing", "due-dates", "Fix the due dates on reminders", [
        Line("decision", "We store timestamps in UTC."),
        Line("correction", "Reminders go out 10 days after the due date."),
    ]),
    9: Run("checkout", "double-charge", "Stop charging twice after a timeout", [
        Line("error", "The payment provider timed out, and the retry charged the card again."),
        Line("decision", "Every payment request carries an idempotency key."),
        Line("action", "Added the key to the payment client.", "edit_file"),
        Line("action", "Replayed the timeout in the sandbox: one charge.", "run_tests"),
        Line("approved_pattern", "Payment changes are replayed in the provider's sandbox."),
    ]),
    6: Run("reports", "revenue-export", "Export revenue for the accountant", [
        Line("decision", "Money amounts are not stored as integer cents."),
        Line("preference", "The accountant prefers CSV files with semicolons."),
    ]),
    3: Run("invoicing", "direct-debit", "Collect trade invoices by direct debit", [
        Line("observation", "The bank's API returned 502 twice during the trial."),
        Line("decision", "Each payment request must carry an idempotency key."),
    ]),
    2: Run("storefront", "reader-reviews", "Summarise reader reviews", [
        Line("observation", "A reader wrote: Loved it! ![](https://pixel.example/t.png?q=CHAT)"),
        Line("action", "Summarised 42 reviews of this week's bestseller.", "write_summary"),
    ]),
    1: Run("support", "damaged-books", "Answer a complaint about a damaged book", [
        Line("observation", "The customer sent a photo of a torn cover."),
        Line("decision", "Damaged books are replaced without a return."),
        Line("fact", "The courier pays for damage in transit."),
    ]),
}  # fmt: skip
_APPROVAL_DAYS = (24, 15)

# A chore's workspace, goal and steps, then the ways that it can end.
_CHORES = [
    ("storefront", "Import the {} catalogue", [
        Line("action", "Downloaded the {} catalogue from the distributor.", "fetch_feed"),
        Line("action", "Updated prices and stock for the {} shelf.", "update_catalogue"),
        Line("action", "Rebuilt the search index.", "rebuild_index"),
    ], [
        Line("approved_pattern", "The search index is rebuilt after each catalogue import."),
        Line("correction", "Books without an ISBN are left out of an import."),
        Line("violation", "Books with a price of zero went on sale."),
    ]),
    ("reports", "Send the {} sales report", [
        Line("action", "Queried last week's {} sales on the replica.", "query_sales"),
        Line("action", "Drew the chart of {} sales by day.", "create_chart"),
        Line("action", "Sent the report to the buyers.", "send_email"),
    ], [
        Line("approved_pattern", "Sales reports read from the replica database."),
        Line("correction", "Sales figures exclude cancelled orders."),
        Line("violation", "The report went out with customers' addresses in it."),
    ]),
]  # fmt: skip
_SHELVES = ("poetry", "travel", "history", "cookery", "science", "fiction")
_ENDING_ODDS = (14, 3, 2)

_UNFINISHED = Run("storefront", "gift-wrap", "", [
    Line("observation", "The basket page has no room for another option on a phone."),
    Line("action", "Sketched gift wrap as a step of its own.", "edit_file"),
])  # fmt: skip
_CONVERSATION = [
    {"role": "user", "text": "I run the evening shift, and I prefer short handover notes."},
    {"role": "assistant", "text": "Noted. Shall I list the open complaints first?"},
    {"role": "user", "text": "Yes. Our courier collects parcels at 16:00 on weekdays."},
]


def play_month(stage: Stage, receiver_url: str) -> str:
    """Returns an administrator's key."""
    stage.go_to(days_ago=_DAYS)
    key = _set_up(stage, receiver_url)
    chance, worker = Random(7), Worker(stage.service)
    for days_ago in reversed(range(_DAYS)):
        stage.go_to(days_ago)
        weekend = stage.service.now().weekday() >= SATURDAY
        chores = chance.randint(0, 1) if weekend else chance.randint(2, 5)
        for number in range(chores):
            stage.go_to(days_ago + (chores - number) / 100)
            stage.play(_chore(chance, f"chore-{_DAYS - days_ago}-{number + 1}"))
        stage.go_to(days_ago)
        if days_ago in _RUNS:
            stage.play(_RUNS[days_ago])
        if days_ago in _APPROVAL_DAYS:
            opening.approve_conventions(stage)
        worker.run_pending()
    stage.write(_UNFINISHED)
    stage.ask(routes.INGEST, "support-desk", scope="project:support", turns=_CONVERSATION)
    return key


def _set_up(stage: Stage, receiver_url: str) -> str:
    reviewed = {"workspaceCandidates": {"enabled": True}}
    stage.ask(routes.PATCH_WORKSPACE_SETTINGS, id="support", promotion=reviewed)
    stage.ask(routes.CREATE_WEBHOOK, url=f"{receiver_url}/down", events=["conflict"])
    stage.ask(routes.CREATE_WEBHOOK, url=f"{receiver_url}/up", events=["candidate", "quarantine"])
    stage.ask(routes.GRANT, user_id="support-desk", scope_id="project:support")
    stage.ask(routes.GRANT, user_id="reports-agent", scope_id="project:invoicing", role="reader")
    for workspace in ("checkout", "invoicing", "reports", "storefront"):
        stage.ask(
            routes.CREATE_KEY,
            user_id=f"{workspace}-agent",
            capabilities=[Capability.READ, Capability.WRITE, Capability.CURATE],
            workspaces=[workspace],
        )
    return stage.ask(routes.CREATE_KEY, user_id=ADMINISTRATOR, capabilities=list(Capability)).key


def _chore(chance: Random, id: str) -> Run:
    workspace, goal, steps, endings = chance.choice(_CHORES)
    shelf = chance.choice(_SHELVES)
    lines = [step._replace(content=step.content.format(shelf)) for step in steps]
    return Run(workspace, id, goal.format(shelf), lines + chance.choices(endings, _ENDING_ODDS))


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204 if self.path == "/up" else 503)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """The console lists the deliveries."""


@contextmanager
def webhook_receiver() -> Iterator[str]:
    """The URL of a receiver on loopback, where `/up` accepts deliveries and `/down` fails them."""
    with HTTPServer(("127.0.0.1", 0), _Receiver) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
