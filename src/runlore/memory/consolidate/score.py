"""Step 2: how well a run went, from the types of its events."""

from collections import Counter
from collections.abc import Sequence

from runlore.model.episode import Outcome
from runlore.model.memory import Memory, Status

# A run must score above this to teach a procedure.
SUCCESS = 0.7


def score(events: Sequence[Memory]) -> tuple[float, Outcome]:
    seen = Counter(event.type for event in events if event.status is Status.ACTIVE)
    approvals, corrections = seen["approved_pattern"], seen["correction"]
    if violations := seen["violation"]:
        share = (approvals + 1) / (approvals + 1 + violations + corrections / 2)
        outcome = Outcome.UNCERTAIN if approvals > violations else Outcome.FAILED
        return round(SUCCESS * share, 6), outcome
    if corrections:
        return round(
            SUCCESS * (approvals + 2) / (approvals + 2 + corrections), 6
        ), Outcome.UNCERTAIN
    if not approvals:
        return 0.5, Outcome.UNCERTAIN
    held = {event.type for event in events if event.status is Status.QUARANTINED}
    if held & {"violation", "correction"}:
        return SUCCESS, Outcome.UNCERTAIN
    return round(1 - 0.3 / (approvals + 1), 6), Outcome.SUCCESSFUL
