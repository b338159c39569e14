"""Evidence recall@10 through the public API, with default settings.

    python -m bench.quality ../shared [--check]
"""

import argparse
import tempfile
from collections import defaultdict
from contextlib import closing
from itertools import groupby
from statistics import mean

from bench.cached_embedder import CachedEmbedder
from bench.conversations import TOP, evidence_recall, family, read_conversations
from runlore.access.callers import local_caller
from runlore.memory.recall.conversations import search
from runlore.memory.service import Service
from runlore.memory.write.ingest import ingest
from runlore.settings import read_settings
from runlore.wire.conversations import Ingest, Search
