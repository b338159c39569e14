"""A sentence encoder from the model hub or a folder, run in this process."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import numpy as np

from runlore.model.vectors import Vector
from runlore.providers.encoder import MINILM, MOST_TOKENS, Encoder
from runlore.providers.hub import MULTILINGUAL_EMBEDDER, ModelFiles
from runlore.providers.runtime import (
    NATIVE,
    SpareCores,
    loading,
    open_session,
    open_tokenizer,
    release_memory,
)

_USUAL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_PASSAGES_A_CORE = 4
# A tokenizer puts one token before a text and one after it.
_MARKS = 2


class OnnxModel:
    def __init__(self, model: ModelFiles, file: str | None, threads: int) -> None:
        self._model = model
        usual = ("model.safetensors",) if model.name == MULTILINGUAL_EMBEDDER else _USUAL_FILES
        self._files = (file,) if file else usual
        self._threads = threads
        self._cores = SpareCores(threads, _PASSAGES_A_CORE)
        self._count_tokens = lru_cache(4_096)(
            lambda word: len(self._tokenizer.encode(word)) - _MARKS
        )

    def load(self) -> None:
        with loading(f"The embedding model {self._model.name}"):
            weights, vocabulary, pooling = self.fetch()
        with loading(f"The embedding model {self._model.name}"), NATIVE:
            self._tokenizer = open_tokenizer(vocabulary, MOST_TOKENS)
            if weights.suffix == ".safetensors":
                self._run: Callable[[Sequence[int]], Vector]
                self._run = Encoder(MINILM, weights, self._threads).encode
                release_memory()
            else:
                self._run = _whole_graph(weights, self._threads)
            self._first_token_stands_for_all = bool(
                pooling and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
            )
            self.encode(["ready"])

    def fetch(self) -> tuple[Path, Path, Path | None]:
        """The weights, the tokenizer and any pooling settings."""
        for download in (False, True):
            found = (self._model.find(file, download=download) for file in self._files)
            weights = next(filter(None, found), None)
            if weights and (vocabulary := self._model.find("tokenizer.json", download=download)):
                return weights, vocabulary, self._model.find(_POOLING, download=download)
        raise FileNotFoundError(
            f"it needs tokenizer.json and {' or '.join(self._files)}. Check"
            " RUNLORE_EMBEDDER_MODEL and RUNLORE_EMBEDDER_FILE."
        )

    def encode(self, passages: Sequence[str]) -> Vector:
        # One at a time: a quantised model scales by its batch, which would change a vector.
        vectors = self._cores.map(lambda passage: self._pool(self._tokens(passage)), passages)
        return np.array(vectors, np.float32)

    def encode_words(self, text: str) -> Vector:
        """The text's vector, then that of each word as it is meant there, from the same pass."""
        tokens = self._tokens(text)
        whole = self._pool(tokens)[None]
        if self._first_token_stands_for_all:
            return whole
        lengths = list(map(self._count_tokens, text.split()))
        # The counts differ if the text was cut short, or if the model pools by itself.
        if not any(lengths) or sum(lengths) + _MARKS != len(tokens):
            return whole
        starts = [min(start, len(tokens) - 2) for start in accumulate(lengths[:-1], initial=1)]
        return np.concatenate([whole, np.add.reduceat(tokens[:-1], starts)])

    def _tokens(self, text: str) -> Vector:
        with NATIVE:
            return self._run(self._tokenizer.encode(text).ids)

    def _pool(self, tokens: Vector) -> Vector:
        pooled: Vector = tokens[0] if self._first_token_stands_for_all else tokens.sum(axis=0)
        return pooled


def _whole_graph(file: Path, threads: int) -> Callable[[Sequence[int]], Vector]:
    """An ONNX file that holds its own weights, as a function from ids to their vectors."""
    session = open_session(file, threads)
    inputs, output = [given.name for given in session.get_inputs()], [session.get_outputs()[0].name]

    def run(ids: Sequence[int]) -> Vector:
        row = np.array([ids], np.int64)
        known = {
            "input_ids": row,
            "attention_mask": np.ones(row.shape, np.int64),
            "token_type_ids": np.zeros(row.shape, np.int64),
        }
        feed = {name: known[name] for name in inputs if name in known}
        tokens: Vector = np.atleast_2d(session.run(output, feed)[0][0])
        return tokens

    return run
