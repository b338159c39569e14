"""Prometheus metrics: this process's requests, and what waits in the scraping key's tenant."""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from runlore.memory.admin.overview import overview
from runlore.memory.service import Service
from runlore.model.access import Caller, Capability
from runlore.model.records import JobStatus
from runlore.store import jobs
from runlore.wire.base import Nothing

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_METHODS = ("GET", "POST", "PATCH", "DELETE")


class Metrics:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        labels = ["method", "route"]
        self._requests = Counter(
            "runlore_requests", "Requests answered.", [*labels, "status"], registry=registry
        )
        self._seconds = Histogram(
            "runlore_request_seconds",
            "Time to answer.",
            labels,
            registry=registry,
            buckets=_SECONDS,
        )
        ready = Gauge("runlore_embedder_ready", "1 while the embedder answers.", registry=registry)
        ready.set_function(lambda: service.embedder.state == "ready")

    def observe(self, method: str, route: str, status: int, seconds: float) -> None:
        method = method if method in _METHODS else "other"
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

    def render(self, caller: Caller) -> bytes:
        caller.require(Capability.ADMIN)
        return generate_latest(self._registry) + generate_latest(self._of_tenant(caller))

    def _of_tenant(self, caller: Caller) -> CollectorRegistry:
        seen = overview(self._service, caller, Nothing())
        with self._service.store.read(caller.tenant) as db:
            queued = jobs.count(db, None, JobStatus.QUEUED)
        candidates = seen.waiting.workspace_candidates + seen.waiting.convention_candidates
        registry = CollectorRegistry()
        for name, meaning, value in (
            ("memories", "Active memories.", seen.memories),
            ("open_episodes", "Runs and sessions not yet consolidated.", seen.open_episodes),
            ("quarantined", "Writes that the screen holds.", seen.waiting.quarantined),
            ("candidates", "Facts and conventions that wait for approval.", candidates),
            ("jobs_queued", "Jobs that wait, for a worker or a retry.", queued),
            ("jobs_failed", "Jobs that used up their attempts.", seen.waiting.failed_jobs),
            ("helix_backlog", "Changes that have not reached HelixDB.", seen.helix_backlog),
        ):
            if value is not None:
                Gauge(f"runlore_{name}", meaning, registry=registry).set(value)
        return registry
