from bench.kills import WRITES, kill_often
from runlore.jobs import leases
from runlore.model.records import JobKind


def test_a_kill_during_any_write_leaves_it_whole_or_undone_and_a_repeat_doubles_nothing(postgres):
    outcomes = kill_often(postgres, kills=len(WRITES))
    assert [fell.total() for fell in outcomes.values()] == [1] * len(WRITES)


def die_holding_the_job(service, clock):
    assert leases.claim(service, JobKind.CONSOLIDATE, clock())
    assert not leases.claim(service, JobKind.CONSOLIDATE, clock())
    clock.advance(seconds=leases.LEASE.total_seconds())


def test_a_job_whose_worker_died_is_done_by_the_next(api, service, clock):
    api.append("The oven is electric.", type="fact", runId="r")
    job = api.consolidate("r", wait=False, expect=202)["jobId"]
    die_holding_the_job(service, clock)
    api.work()
    assert api.get(f"/v1/jobs/{job}")["status"] == "done"
    assert len(api.items("/v1/episodes")) == 1


def test_a_job_that_outlives_every_worker_fails_and_can_be_retried(api, service, clock):
    api.append("The oven is electric.", type="fact", runId="r")
    job = api.consolidate("r", wait=False, expect=202)["jobId"]
    for _ in range(len(leases.BACK_OFF_SECONDS) + 1):
        die_holding_the_job(service, clock)
    api.work()
    assert api.get(f"/v1/jobs/{job}")["status"] == "failed"
    api.post(f"/v1/jobs/{job}/retry")
    api.work()
    assert len(api.items("/v1/episodes")) == 1
