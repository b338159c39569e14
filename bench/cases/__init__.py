"""Small memories of our own, with what each should and should not be recalled for.

`## name` opens a scope. Each line after it is a memory, then its queries, set apart by ` | `:

    a plain query    the memory answers it
    > a task         the memory bears on it
    ? a question     it is about a neighbouring person or thing, and nothing in the scope answers it

A line `! a task` has nothing to do with the scope. In a chat, `question // answer` is the
assistant's question and the user's reply.
"""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Line:
    text: str
    asked: str | None
    questions: list[str]
    tasks: list[str]
    neighbours: list[str]


@dataclass
class Scope:
    name: str
    # The file that it is from: workspaces, chats or goals.
    kind: str
    lines: list[Line] = field(default_factory=list)
    unrelated: list[str] = field(default_factory=list)


def read_scopes():
    scopes = []
    for file in sorted(Path(__file__).parent.glob("*.txt")):
        for line in file.read_text().splitlines()[1:]:
            if line.startswith("## "):
                scopes.append(Scope(line[3:], file.stem))
            elif line.startswith("! "):
                scopes[-1].unrelated.append(line[2:])
            else:
                scopes[-1].lines.append(_read_line(line))
    return scopes


def _read_line(line):
    said, *queries = line.split(" | ")
    asked, _, text = said.rpartition(" // ")
    tasks, neighbours = ([q[2:] for q in queries if q[0] == mark] for mark in ">?")
    return Line(text, asked or None, [q for q in queries if q[0] not in ">?"], tasks, neighbours)
