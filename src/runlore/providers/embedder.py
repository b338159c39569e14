"""Texts into vectors. While no model answers, callers get None and carry on with words alone."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from runlore.language.passages import split_passages
from runlore.model.errors import Unavailable
from runlore.model.vectors import Embedding, Vector
from runlore.providers.embedding_endpoint import EndpointModel
from runlore.providers.embedding_onnx import OnnxModel
from runlore.providers.hub import ENGLISH_EMBEDDER, ModelFiles
from runlore.providers.loader import Loader

# What a write waits for: passages of one text, and passages past the first over a whole batch.
PASSAGES_A_TEXT = 24
PASSAGES_A_BATCH = 256
_QUERY_CHARACTERS = 2_000


class Embedder(Loader):
    def __init__(
        self,
        model: str = ENGLISH_EMBEDDER,
        *,
        file: str | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        threads: int = 1,
        folder: Path | None = None,
    ) -> None:
        self.name = f"{model}#{file}" if file else model
        self._model = (
            EndpointModel(model, base_url, api_key)
            if base_url
            else OnnxModel(ModelFiles(model, folder), file, threads)
        )
        super().__init__(
            f"the embedding model {self.name}",
            lambda: self._model.load(),
            "Recall uses words alone until it is back.",
        )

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
