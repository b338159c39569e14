"""Recall with weights that never saw what they are scored on."""

import json
from unittest.mock import patch

import numpy as np

from runlore.memory.recall import fitted
from tests.cached_backbone import CACHE

FOLDS = 5
# `python -m bench.fit` writes it: for each fold, the weights that were fitted without it.
FOLDS_FILE = CACHE / "folds.json"


def read_folds():
    if not FOLDS_FILE.exists():
        raise SystemExit("Run `python -m bench.fit SHARED_DIR` first, to fit each fold's weights.")
    return json.loads(FOLDS_FILE.read_bytes())


def using(weights):
    """A block in which recall has these weights in place of its own. It may be given only some."""
    names = {part.upper(): each for part, each in weights.items() if part != "necessity"}
    if necessity := weights.get("necessity"):
        names["NECESSITY_MODEL"], names["NECESSITY_BIAS"] = necessity["model"], necessity["bias"]
        names["NECESSITY_WEIGHTS"] = np.array(necessity["weights"], np.float32)
    return patch.multiple(fitted, **names)
