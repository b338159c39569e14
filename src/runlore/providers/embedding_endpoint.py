"""An embedding model behind an OpenAI-compatible endpoint."""

from collections.abc import Sequence

import numpy as np

from runlore.model.errors import Unavailable
from runlore.model.vectors import Vector

_PASSAGES_A_CALL = 32
_TIMEOUT_SECONDS = 15


class EndpointModel:
    def __init__(self, model: str, base_url: str, api_key: str | None) -> None:
        self._model = model
        self._url = f"{base_url.rstrip('/')}/embeddings"
        self._headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._dimensions = 0

    def load(self) -> None:
        import httpx2

        if not hasattr(self, "_client"):
            self._client = httpx2.Client(headers=self._headers, timeout=_TIMEOUT_SECONDS)
        self._dimensions = self.encode(["ready"]).shape[1]

    def encode(self, passages: Sequence[str]) -> Vector:
        starts = range(0, len(passages), _PASSAGES_A_CALL)
        return np.concatenate([self._call(passages[at : at + _PASSAGES_A_CALL]) for at in starts])

    def encode_words(self, text: str) -> Vector:
        """An endpoint gives no vectors of single words."""
        return self._call([text])

    def _call(self, passages: Sequence[str]) -> Vector:
        import httpx2

        # Some endpoints refuse an empty text.
        body = {"model": self._model, "input": [passage.strip() or "." for passage in passages]}
        try:
            reply = self._client.post(self._url, json=body).raise_for_status()
            items = sorted(reply.json()["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], np.float32, ndmin=2)
        except httpx2.HTTPStatusError as error:
            raise _failure(f"answered {error.response.status_code}") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise _failure(f"cannot be reached ({type(error).__name__})") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise _failure("answered with something other than embeddings") from None
        expected = (len(passages), self._dimensions or vectors.shape[1] or 1)
        if vectors.shape != expected or not np.isfinite(vectors).all():
            raise _failure("answered with the wrong number or size of vectors")
        return vectors


def _failure(what: str) -> Unavailable:
    """Never the reply's own words, which may quote a memory or the key."""
    return Unavailable(f"The embedding endpoint {what}. Check the RUNLORE_EMBEDDER_* settings.")
