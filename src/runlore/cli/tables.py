"""Answers as tables."""

from collections.abc import Sequence
from datetime import datetime

from runlore.cli.output import say_table
from runlore.wire.conversations import HitView
from runlore.wire.episodes import EpisodeView, ProcedureView
from runlore.wire.memories import ConflictView, MemoryView
from runlore.wire.recall import RecalledEpisode, RecalledMemory, RecalledProcedure

_CELL_CHARACTERS = 400


def memories(items: Sequence[MemoryView]) -> None:
    rows = ((m.id, _day(m.valid_from), m.role or m.type, _marked(m)) for m in items)
    say_table(("Id", "Date", "Type", "Content"), rows)


def waiting(items: Sequence[MemoryView]) -> None:
    rows = ((m.id, m.scope or "tenant", _marked(m)) for m in items)
    say_table(("Id", "Scope", "Content"), rows)


def hits(items: Sequence[HitView]) -> None:
    rows = ((hit.id, _day(hit.timestamp), hit.role or hit.kind, _short(hit.text)) for hit in items)
    say_table(("Id", "Date", "From", "Text"), rows)


def episodes(items: Sequence[EpisodeView | RecalledEpisode]) -> None:
    rows = (
        (e.id, _day(e.closed_at), e.outcome or "open", _short(f"{e.run_id}: {_heading(e)}"))
        for e in items
    )
    say_table(("Id", "Closed", "Outcome", "Run"), rows)


def procedures(items: Sequence[ProcedureView]) -> None:
    rows = ((p.id, f"{p.success_count}/{p.failure_count}", _steps(p)) for p in items)
    say_table(("Id", "Worked/failed", "Procedure"), rows)


def points(items: Sequence[HitView | RecalledMemory | RecalledProcedure | RecalledEpisode]) -> None:
    rows = []
    for hit in items:
        signals = sorted((hit.explain or {}).items(), key=lambda signal: -signal[1])
        shown = (f"{name} {value:+.2f}" for name, value in signals if round(value, 2))
        rows.append((hit.id, f"{sum(value for _, value in signals):.2f}", ", ".join(shown)))
    say_table(("Id", "Total", "Signals"), rows)


def legend(items: Sequence[tuple[str, str]]) -> None:
    say_table(("Signal", "Meaning"), items)


def conflicts(items: Sequence[ConflictView]) -> None:
    rows = []
    for conflict in items:
        rows += [
            (m.id, m.status.value, _short(m.content)) for m in (conflict.memory, conflict.other)
        ]
        rows.append(("", "", f"({_short(conflict.reason)})"))
    say_table(("Id", "Status", "Content"), rows)


def _day(moment: datetime | None) -> str:
    return moment.date().isoformat() if moment else ""


def _short(text: str) -> str:
    line = " ".join(text[: 2 * _CELL_CHARACTERS].split())
    whole = len(line) <= _CELL_CHARACTERS and len(text) <= 2 * _CELL_CHARACTERS
    return line if whole else f"{line[:_CELL_CHARACTERS]}…"


def _marked(memory: MemoryView) -> str:
    lines = [_short(memory.content)]
    if memory.reason:
        lines.append(f"(held: {memory.reason})")
    if memory.conflicts:
        lines.append(f"(conflicts with {', '.join(c.memory_id for c in memory.conflicts)})")
    return "\n".join(lines)


def _heading(episode: EpisodeView | RecalledEpisode) -> str:
    return episode.goal or episode.summary or "no goal given"


def _steps(procedure: ProcedureView) -> str:
    steps = (f"{number}. {_short(step.text)}" for number, step in enumerate(procedure.steps, 1))
    pitfalls = (f"Pitfall: {_short(pitfall)}" for pitfall in procedure.pitfalls)
    return "\n".join((_short(procedure.goal), *steps, *pitfalls))
