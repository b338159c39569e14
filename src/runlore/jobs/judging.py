"""Comparing the facts that a request stored and left to a job."""

from runlore.jobs import leases
from runlore.memory.consolidate.propose import propose
from runlore.memory.facts.revisit import of_stored, revisit
from runlore.memory.service import Service
from runlore.model.records import Job, JobKind
from runlore.store import jobs, links
from runlore.store.session import Writer

# Short, so that a process that is ending does not wait for a model that it has no use for.
_SECONDS_FOR_THE_MODEL = 0.2


def judge_waiting(service: Service) -> bool:
    with service.store.connect() as connection:
        if jobs.next_due(connection, JobKind.JUDGE, service.now()) is None:
            return False
    # A job is claimed only once the model is ready, so an outage uses up none of its attempts.
    if service.settings.judge != "exact" and not service.backbone.wait(_SECONDS_FOR_THE_MODEL):
        return False
    return service.embedder.state != "loading" and leases.run_next(service, JobKind.JUDGE, _judge)


def _judge(service: Service, job: Job) -> str:
    scope, ids = job.payload["scope"], job.payload["memoryIds"]
    comparisons = of_stored(service, job.tenant, ids)

    def compare(tx: Writer) -> None:
        revisit(comparisons, tx, scope, ids)
        propose(comparisons, tx, (fact.id for fact in links.follow(tx, ids).values()))

    comparisons.write(scope, compare)
    return "Compared."
