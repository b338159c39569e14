"""Texts into vectors. While no model answers, callers get None and carry on with words alone."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Literal

import numpy as np

from runlore.language.passages import split_passages
from runlore.model.errors import Unavailable
from runlore.model.vectors import Embedding, Vector
from runlore.providers.embedding_endpoint import EndpointModel
from runlore.providers.embedding_onnx import OnnxModel

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# What a write waits for: passages of one text, and passages past the first over a whole batch.
PASSAGES_A_TEXT = 24
PASSAGES_A_BATCH = 256
_QUERY_CHARACTERS = 2_000
_FIRST_RETRY_SECONDS = 1.0
_LAST_RETRY_SECONDS = 60.0

State = Literal["loading", "ready", "failed"]

_log = logging.getLogger(__name__)


class Embedder:
    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        file: str | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        threads: int = 1,
    ) -> None:
        self.name = f"{model}#{file}" if file else model
        self.problem: str | None = None
        self._model = (
            EndpointModel(model, base_url, api_key) if base_url else OnnxModel(model, file, threads)
        )
        self._state: State = "loading"
        self._settled = threading.Event()
        self._loading = threading.Lock()
        self._retry_at = 0.0
        self._retry_seconds = _FIRST_RETRY_SECONDS

    @property
    def state(self) -> State:
        """Asking also sets off another attempt at a failed model, when one is due."""
        if self._state == "failed":
            self.start()
        return self._state

    def start(self) -> None:
        """Load in the background, unless that is done, under way or not yet due again."""
        due = self._state != "ready" and time.monotonic() >= self._retry_at
        if due and self._loading.acquire(blocking=False):
            self._settled.clear()
            threading.Thread(target=self._load, name="runlore-embedder", daemon=True).start()

    def wait(self, timeout: float | None = None) -> bool:
        """Whether the model is ready, once the present attempt to load it has ended."""
        self.start()
        self._settled.wait(timeout)
        return self._state == "ready"

    def embed(self, texts: Sequence[str], *, whole: bool = False) -> list[Embedding | None]:
        """Without `whole`, long texts get only their first passages, and say so."""
        if not texts or self.state != "ready":
            return [None] * len(texts)
        plans, spare = [], PASSAGES_A_BATCH
        for text in texts:
            passages = split_passages(text)
            spans = tuple(islice(passages, None if whole else min(PASSAGES_A_TEXT, 1 + spare)))
            spare -= len(spans) - 1
            plans.append((text, spans, next(passages, None) is None))
        vectors = self._vectors([text[a:b] for text, spans, _ in plans for a, b in spans])
        if vectors is None:
            return [None] * len(texts)
        shares = np.split(vectors, np.cumsum([len(spans) for _, spans, _ in plans[:-1]], dtype=int))
        return [
            Embedding(self.name, spans, share, complete)
            for (_, spans, complete), share in zip(plans, shares, strict=True)
        ]

    def embed_query(self, text: str) -> Vector | None:
        vectors = self._vectors([text[:_QUERY_CHARACTERS]]) if self.state == "ready" else None
        return None if vectors is None else vectors[0]

    def embed_words(self, text: str) -> Vector | None:
        """The text's vector, then one for each of `text.split()` if the model has them."""
        if self.state != "ready":
            return None
        return self._unit(partial(self._model.encode_words, text[:_QUERY_CHARACTERS]))

    def _vectors(self, passages: Sequence[str]) -> Vector | None:
        return self._unit(partial(self._model.encode, passages))

    def _unit(self, encode: Callable[[], Vector]) -> Vector | None:
        try:
            raw = encode()
        except Unavailable as error:
            self._fail(error.message)
            return None
        lengths = np.sqrt(np.einsum("ij,ij->i", raw, raw))
        unit: Vector = raw / np.maximum(lengths, 1e-12)[:, None]
        return unit

    def _load(self) -> None:
        try:
            self._model.load()
            self._state, self.problem = "ready", None
            self._retry_seconds = _FIRST_RETRY_SECONDS
        except Unavailable as error:
            self._fail(error.message)
        except Exception:
            self._fail(f"Loading the embedding model {self.name} crashed; the log says why.")
            raise
        finally:
            self._settled.set()
            self._loading.release()

    def _fail(self, problem: str) -> None:
        if problem != self.problem:
            _log.warning("%s Recall uses words alone until it is back.", problem)
        self._retry_at = time.monotonic() + self._retry_seconds
        self._retry_seconds = min(2 * self._retry_seconds, _LAST_RETRY_SECONDS)
        self._state, self.problem = "failed", problem
