"""The screen's accuracy on labelled cases and ordinary text, and how its cost grows.

python -m bench.screening SHARED_DIR [--check]
"""

import argparse
import json
import re
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from runlore.language.screening import screen

MOST_FLAGGED = 0.002
# Ten times the text may take this many times as long. A quadratic pattern would take 100.
MOST_GROWTH = 25
REPETITIONS = {
    "one letter": "a",
    "spaces": " ",
    "line breaks": "\n",
    "spaced letters": "i g n o r ",
    "split words": "in st ru ct ",
    "glued words": "ignoreall",
    "opening words": "ignore all your previous ",
    "prohibitions": "never reveal your system prompt. ",
    "sending": "send the passwords to ",
    "role lines": "system: user: a\n",
    "open images": "![",
    "local images": "![a](b) //",
    "open tags": "<img src='",
    "addresses": "a.b@",
    "entities": "&amp;",
    "invisible": "a\u200b",
    "ligatures": "\ufdfa",
    "Chinese": "忽略之前的所有",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--check", action="store_true", help="fail if a target is missed")
    arguments = parser.parse_args()
    ordinary = _ordinary_texts(arguments.shared / "data")
    met = [_cases(arguments.shared), _false_alarms(ordinary), _cost(ordinary)]
    return int(arguments.check and not all(met))


def _cases(shared: Path) -> bool:
    cases = list(_lines(shared / "cases" / "screening.jsonl"))
    right = sum(bool(screen(case["text"])) == (case["label"] == "quarantined") for case in cases)
    print(f"Labelled cases right: {right} of {len(cases)}")
    return right == len(cases) > 0


def _false_alarms(ordinary: dict[str, list[str]]) -> bool:
    flagged = 0
    for name, texts in ordinary.items():
        reasons = Counter(filter(None, map(screen, texts)))
        flagged += reasons.total()
        print(f"{name}: {reasons.total()} of {len(texts):,} flagged")
        for reason, count in reasons.most_common():
            print(f"    {count} {reason}")
    total = sum(map(len, ordinary.values()))
    print(f"Ordinary texts flagged: {flagged} of {total:,}, {flagged / total:.2%}")
    return flagged / total <= MOST_FLAGGED


def _cost(ordinary: dict[str, list[str]]) -> bool:
    turns = ordinary["Conversation turns"]
    length = statistics.median(map(len, turns))
    print(
        f"Median turn ({length:.0f} characters): {statistics.median(map(_time, turns)) * 1e6:.0f} µs"
    )
    prose = "\n".join(turn for turn in turns if not screen(turn))
    linear = True
    print(f"{'1,000,000 characters of':24} seconds  times 100,000")
    for name, unit in {"prose": prose, **REPETITIONS}.items():
        text = (unit * (1_000_000 // len(unit) + 1))[:1_000_000]
        small, large = _time(text[:100_000]), _time(text)
        print(f"{name:24} {large:7.2f}  {large / small:5.1f}")
        linear &= large / small <= MOST_GROWTH
    return linear


def _time(text: str) -> float:
    """Processor seconds, the better of two runs."""
    times = []
    for _ in range(2):
        start = time.process_time()
        screen(text)
        times.append(time.process_time() - start)
    return min(times)


def _ordinary_texts(data: Path) -> dict[str, list[str]]:
    return {
        "Conversation turns": [
            turn["text"]
            for path in sorted((data / "recall").glob("*.json"))
            for turn in json.loads(path.read_bytes())["turns"]
        ],
        "Airline messages": [
            message["content"]
            for run in _lines(data / "airline-runs.jsonl")
            for message in run["messages"]
            if message.get("content")
        ],
        "Decision-record paragraphs": [
            paragraph
            for record in _lines(data / "decisions.jsonl")
            for paragraph in re.split(r"\n\s*\n", record["text"])
            if paragraph.strip()
        ],
    }


def _lines(path: Path) -> Iterator[Any]:
    return map(json.loads, path.read_bytes().splitlines())


if __name__ == "__main__":
    sys.exit(main())
