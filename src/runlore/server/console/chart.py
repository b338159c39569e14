"""The geometry of the chart of runs by outcome, in percent of its plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from runlore.model.episode import Outcome
from runlore.wire.admin import DayOfRuns

_GRID_LINES = 4
_STACKED = (Outcome.SUCCESSFUL, Outcome.UNCERTAIN, Outcome.FAILED)


@dataclass(frozen=True)
class Segment:
    outcome: Outcome
    runs: int
    top: float
    height: float


@dataclass(frozen=True)
class Chart:
    bars: list[tuple[DayOfRuns, list[Segment]]]
    # Each grid line's number of runs, and its distance from the top.
    grid: list[tuple[int, float]]
    totals: dict[Outcome, int]


def chart_of(days: Sequence[DayOfRuns]) -> Chart:
    busiest = max(day.successful + day.uncertain + day.failed for day in days)
    round_steps = (digit * 10**power for power in count() for digit in (1, 2, 3, 5))
    step = next(step for step in round_steps if step * _GRID_LINES >= busiest)
    ceiling = step * _GRID_LINES
    return Chart(
        bars=[(day, _stack(day, ceiling)) for day in days],
        grid=[(runs, 100 - 100 * runs / ceiling) for runs in range(0, ceiling + 1, step)],
        totals={outcome: sum(getattr(day, outcome) for day in days) for outcome in _STACKED},
    )


def _stack(day: DayOfRuns, ceiling: int) -> list[Segment]:
    segments, top = [], 100.0
    for outcome in _STACKED:
        if runs := getattr(day, outcome):
            height = 100 * runs / ceiling
            top -= height
            segments.append(Segment(outcome, runs, top, height))
    return segments
