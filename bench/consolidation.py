"""Time the consolidation of 500 entries against embedding, in a small and a large workspace.

python -m bench.consolidation SHARED_DIR [--rounds N] [--profile]
"""

import argparse
import cProfile
import random
import time
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from statistics import median

from bench.cached_embedder import CachedEmbedder
from bench.facts import conversations, records
from bench.workspace import Workspace, fresh_service
from runlore.language.facts.markup import plain
from runlore.language.sentences import sentences_of, split_blocks
from runlore.providers.embedder import Embedder
from runlore.wire import routes

ENTRIES = 500
SIZES = (500, 5_000)


class TimedEmbedder(CachedEmbedder):
    """Cached while a workspace is filled. While it is timed, the model does the work."""

    seconds = None

    def _vectors(self, passages):
        if self.seconds is None:
            return super()._vectors(passages)
        start = time.thread_time()
        vectors = Embedder._vectors(self, passages)
        self.seconds += time.thread_time() - start
        return vectors


def sentences(shared):
    """Real sentences of decision records and chats, distinct and shuffled."""
    found = {
        plain(source.text[start:end])
        for source in records(shared)
        for block in split_blocks(source.text)
        if block.kind in ("prose", "item")
        for start, end in sentences_of(source.text, block)
    }
    found.update(fact for turn in conversations(shared) for fact in turn.facts())
    kept = sorted(text for text in found if 30 <= len(text) <= 300 and not text.endswith(":"))
    random.Random(0).shuffle(kept)
    return kept


def write(workspace, texts, **fields):
    entries = [{"type": "decision", "content": text} for text in islice(texts, ENTRIES)]
    workspace.ask(routes.APPEND_BATCH, entries=entries, **fields)


def measure(embedder, texts, size, profile):
    """Processor seconds for the consolidation, and for the embedding within it."""
    with fresh_service(embedder) as service:
        workspace, rest = Workspace(service, "bench"), iter(texts)
        write(workspace, rest, runId="timed", layer="Session")
        for _ in range(size // ENTRIES):
            write(workspace, rest)
        embedder.seconds, start = 0.0, time.thread_time()
        with profile or nullcontext():
            done = workspace.ask(routes.CONSOLIDATE, runId="timed", goal="Record the design")
        seconds, embedding, embedder.seconds = time.thread_time() - start, embedder.seconds, None
    print(f"  {size:5} memories: {len(done.fact_ids)} facts, {seconds:.2f} s, {embedding:.2f} s")
    return seconds, embedding


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--profile", type=Path, help="write cProfile's statistics to this file")
    options = parser.parse_args()

    texts, embedder = sentences(options.shared), TimedEmbedder()
    profile = cProfile.Profile() if options.profile else None
    timings = {size: [] for size in SIZES}
    print("Processor time of consolidating, and of the embedding within it:")
    for number in range(options.rounds):
        for size in SIZES:
            random.Random(f"{number} {size}").shuffle(texts)
            timings[size].append(measure(embedder, texts, size, profile))
    for size, pairs in timings.items():
        print(f"{size:5} memories: {median(a / b for a, b in pairs):.2f}x the time of embedding")
    small, large = (median(seconds for seconds, _ in timings[size]) for size in SIZES)
    print(f"Ten times larger: {large / small:.2f}x the time")
    if profile:
        profile.dump_stats(options.profile)


if __name__ == "__main__":
    main()
