"""Print a seeded random sample of extracted facts beside their sources, to be labelled.

python -m bench.facts SHARED_DIR {sections,records,conversations} [--seed N] [--count N]
"""

import argparse
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from runlore.language.facts import extract_facts
from runlore.language.lexicon import words_of

DECISION_SECTION = re.compile(r"^## +Decision(?: Outcome)?\s*\n(.*?)(?=^## |\Z)", re.M | re.S)
WRITTEN = datetime(2025, 6, 11, tzinfo=UTC)
# What a workspace keeps of one entry, by default.
MOST_FACTS = 20


@dataclass(frozen=True)
class Text:
    text: str
    speaker: str = "the author"
    at: datetime = WRITTEN
    chat: bool = False

    def facts(self) -> list[str]:
        return extract_facts(
            self.text, speaker=self.speaker, at=self.at, chat=self.chat, limit=MOST_FACTS
        )


def records(shared: Path) -> Iterator[Text]:
    for line in (shared / "data/decisions.jsonl").read_text().splitlines():
        yield Text(json.loads(line)["text"])


def sections(shared: Path) -> Iterator[Text]:
    for record in records(shared):
        yield from map(Text, DECISION_SECTION.findall(record.text))


def conversations(shared: Path) -> Iterator[Text]:
    for path in sorted((shared / "data/recall").glob("*.json")):
        for turn in json.loads(path.read_text())["turns"]:
            if turn["role"] != "assistant":
                at = datetime.fromisoformat(turn["timestamp"])
                yield Text(turn["text"], turn["role"].replace("user", "Sam"), at, chat=True)


def evidence_kept(shared: Path) -> float:
    """The share of people's turns that answer a question and gave at least one fact."""
    kept = []
    for path in sorted((shared / "data/recall").glob("*.json")):
        chat = json.loads(path.read_text())
        evidence = {turn for question in chat["questions"] for turn in question["evidence"]}
        kept += [
            bool(Text(turn["text"], turn["role"], chat=True).facts())
            for turn in chat["turns"]
            if turn["id"] in evidence and turn["role"] != "assistant"
        ]
    return sum(kept) / len(kept)


def excerpt(source: str, fact: str, width: int) -> str:
    """The stretch of the source that shares the most words with the fact's end."""
    source = " ".join(source.split())
    wanted = set(words_of(fact[-width // 2 :]))
    starts = range(0, max(1, len(source) - width // 2), width // 4)
    best = max(starts, key=lambda i: len(wanted.intersection(words_of(source[i : i + width]))))
    return source[best : best + width]


def main() -> None:
    readers = {reader.__name__: reader for reader in (sections, records, conversations)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("texts", choices=readers)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--width", type=int, default=400, help="characters of source; 0 for none")
    options = parser.parse_args()

    texts = list(readers[options.texts](options.shared))
    facts = [(fact, text) for text in texts for fact in text.facts()]
    print(f"{len(facts)} facts from {len(texts)} texts")
    if options.texts == "conversations":
        print(f"{evidence_kept(options.shared):.1%} of evidence turns gave a fact")
    sample = random.Random(options.seed).sample(facts, min(options.count, len(facts)))
    for number, (fact, text) in enumerate(sample, 1):
        print(f"{number}. {fact}")
        if options.width:
            print(f"    < {text.at:%Y-%m-%d} {excerpt(text.text, fact, options.width)}")


if __name__ == "__main__":
    main()
