"""The local model: one copy of the base weights, and an adapter for each task."""

import json
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

import numpy as np

from runlore.model.errors import Unavailable
from runlore.model.vectors import Vector
from runlore.providers.encoder import DEBERTA, Encoder
from runlore.providers.hub import BASE_MODELS, ModelFiles
from runlore.providers.loader import Loader
from runlore.providers.runtime import NATIVE, SpareCores, loading, open_tokenizer, release_memory

Task = Literal["judge", "extractor"]

ADAPTERS = Path(__file__).with_name("adapters")
ADAPTED_LAYERS = range(3, 12)
# The tokens that open a text, and end each of its parts.
START, SEPARATOR = 1, 2
_TASKS: tuple[Task, ...] = ("judge", "extractor")


class Backbone(Loader):
    """It loads at its first use, so a process that only recalls never pays for it."""

    def __init__(
        self, language: str = "english", folder: Path | None = None, adapters: Path = ADAPTERS
    ) -> None:
        self.language = language
        self.files = ModelFiles(BASE_MODELS[language], folder)
        self._adapter_folder = adapters / language
        self._cores = SpareCores(threads=1, items_a_core=2)
        self._token_ids = lru_cache(8_192)(self._tokenize)
        super().__init__(
            f"the language model {self.files.name}",
            self._open,
            "New facts are compared once it is back.",
        )

    @cached_property
    def thresholds(self) -> dict[str, float]:
        """How sure the adapters must be. They were chosen with them, and are kept beside them."""
        return dict(json.loads((self._adapter_folder / "thresholds.json").read_bytes()))

    def fetch(self) -> tuple[Path, Path]:
        return self.files.fetch("model.safetensors"), self.files.fetch("tokenizer.json")

    def prefetch(self) -> None:
        """Download in the background, without loading."""

        def download() -> None:
            try:
                self.fetch()
            except OSError:
                self.start()  # Which fails too, and reports why.

        threading.Thread(target=download, name="runlore-download", daemon=True).start()

    def require(self, seconds: float | None = None) -> None:
        if not self.wait(seconds):
            raise Unavailable(self.problem or f"The language model {self.files.name} is loading.")

    def tokens(self, text: str) -> tuple[int, ...]:
        # Only words are cached, so that no sentence outlives its being forgotten.
        is_word = text.isascii() and " " not in text
        return self._token_ids(text) if is_word else self._tokenize(text)

    def predict(self, task: Task, texts: Sequence[Sequence[int]]) -> list[Vector]:
        """Each class's probability: for the judge one row a text, for the extractor one a token."""
        return self._cores.map(lambda ids: self._predict(task, ids), texts)

    def _predict(self, task: Task, ids: Sequence[int]) -> Vector:
        encoded = self._encoder.encode(ids, self._adapters[task])
        if task == "judge":
            weight, bias = self._pooler
            encoded = _gelu(encoded[:1] @ weight.T + bias)
        weight, bias = self._heads[task]
        logits = encoded @ weight.T + bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances: Vector = odds / odds.sum(axis=1, keepdims=True)
        return chances

    def _tokenize(self, text: str) -> tuple[int, ...]:
        with NATIVE:
            encoded = self._tokenizer.encode(text, add_special_tokens=False)
        # A user's "[SEP]" must not end a text.
        return tuple(id for id in encoded.ids if id not in (START, SEPARATOR))

    def _open(self) -> None:
        with loading(f"The language model {self.files.name}"):
            files = self.fetch()
            # An exit waits for the step in hand, but not for the download above.
            with NATIVE:
                self._read_files(*files)

    def _read_files(self, weights: Path, vocabulary: Path) -> None:
        from safetensors.numpy import load_file

        self._tokenizer = open_tokenizer(vocabulary)
        release_memory()
        self._encoder = Encoder(DEBERTA, weights, threads=1)
        read = self._encoder.checkpoint.tensor
        self._pooler = read("pooler.dense.weight"), read("pooler.dense.bias")
        self._adapters, self._heads = {}, {}
        for task in _TASKS:
            stored = load_file(self._adapter_folder / f"{task}.safetensors")
            adapter = {name: values.astype(np.float32) for name, values in stored.items()}
            self._heads[task] = adapter.pop("head.weight"), adapter.pop("head.bias")
            self._adapters[task] = adapter
        release_memory()


def _gelu(x: Vector) -> Vector:
    activated: Vector = x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)))
    return activated
