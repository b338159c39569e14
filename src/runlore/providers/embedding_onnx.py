"""An ONNX sentence encoder from the model hub or a folder, run in this process."""

import atexit
import json
import os
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import numpy as np

from runlore.model.errors import Unavailable
from runlore.model.vectors import Vector

_USUAL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_MOST_TOKENS = 256
_MOST_CORES = 4
_PASSAGES_A_CORE = 4
# A longer job keeps to one core, and leaves the rest to other callers.
_MOST_SHARED = 256
# A tokenizer puts one token before a text and one after it.
_MARKS = 2


class _Native:
    """Surrounds native code. A process aborts if it ends while one of its threads is in there."""

    def __init__(self) -> None:
        self.ending = False
        self._inside: list[None] = []
        atexit.register(self._drain)

    def __enter__(self) -> None:
        self._inside.append(None)
        if self.ending and threading.current_thread().daemon:
            self._inside.pop()
            raise SystemExit  # Which ends a thread quietly.

    def __exit__(self, *_: object) -> None:
        self._inside.pop()

    def _drain(self) -> None:
        self.ending = True
        while self._inside:
            time.sleep(0.005)


_NATIVE = _Native()


class OnnxModel:
    def __init__(self, model: str, file: str | None, threads: int) -> None:
        self._model = model
        self._files = (file,) if file else _USUAL_FILES
        self._threads = threads
        cores = min((os.cpu_count() or 1) // threads, _MOST_CORES)
        self._spare_cores = threading.Semaphore(max(cores - 1, 0))
        self._count_tokens = lru_cache(4_096)(
            lambda word: len(self._tokenizer.encode(word)) - _MARKS
        )

    def load(self) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        with _NATIVE:
            import onnxruntime
            from onnxruntime.capi import onnxruntime_pybind11_state as faults
            from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            weights, vocabulary, pooling = self._fetch()
            with _NATIVE:
                tokenizer = Tokenizer.from_file(vocabulary)
                tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
                self._tokenizer = tokenizer.compile()
                self._session = onnxruntime.InferenceSession(
                    weights, options, ["CPUExecutionProvider"]
                )
            self._inputs = [given.name for given in self._session.get_inputs()]
            self._output = [self._session.get_outputs()[0].name]
            self._first_token_stands_for_all = bool(
                pooling and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
            )
            self.encode(["ready"])
        except (
            OSError, ValueError, faults.Fail, faults.InvalidArgument, faults.InvalidGraph,
            faults.InvalidProtobuf, faults.NoSuchFile,
        ) as error:  # fmt: skip
            raise Unavailable(f"The embedding model {self._model} did not load: {error}") from None

    def encode(self, passages: Sequence[str]) -> Vector:
        """It shares the passages out among the cores that no other call is using."""
        vectors: dict[int, Vector] = {}
        places = iter(range(len(passages)))

        def work() -> None:
            # One at a time: a quantised model scales by its batch, which would change a vector.
            for at in places:
                vectors[at] = self._pool(self._tokens(passages[at]))

        is_shared = len(passages) <= _MOST_SHARED and not _NATIVE.ending
        with ExitStack() as helpers:
            for _ in range(len(passages) // _PASSAGES_A_CORE if is_shared else 0):
                if not self._spare_cores.acquire(blocking=False):
                    break
                helpers.callback(self._spare_cores.release)
                helper = threading.Thread(target=work, name="runlore-embedder", daemon=True)
                helper.start()
                helpers.callback(helper.join)
            work()
        return np.array([vectors[at] for at in range(len(passages))], np.float32)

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
        with _NATIVE:
            ids = np.array([self._tokenizer.encode(text).ids], np.int64)
            known = {
                "input_ids": ids,
                "attention_mask": np.ones(ids.shape, np.int64),
                "token_type_ids": np.zeros(ids.shape, np.int64),
            }
            feed = {name: known[name] for name in self._inputs if name in known}
            tokens: Vector = np.atleast_2d(self._session.run(self._output, feed)[0][0])
        return tokens

    def _pool(self, tokens: Vector) -> Vector:
        pooled: Vector = tokens[0] if self._first_token_stands_for_all else tokens.sum(axis=0)
        return pooled

    def _fetch(self) -> tuple[Path, Path, Path | None]:
        """The weights, the tokenizer and any pooling settings. What is cached needs no network."""
        for download in (False, True):
            found = (self._find(file, download) for file in self._files)
            weights = next(filter(None, found), None)
            if weights and (vocabulary := self._find("tokenizer.json", download)):
                return weights, vocabulary, self._find(_POOLING, download)
        raise FileNotFoundError(
            f"it needs tokenizer.json and {' or '.join(self._files)}. Check"
            " RUNLORE_EMBEDDER_MODEL and RUNLORE_EMBEDDER_FILE."
        )

    def _find(self, file: str, download: bool) -> Path | None:
        folder = Path(self._model).expanduser()
        if folder.is_dir() or folder.is_absolute():
            return folder / file if (folder / file).is_file() else None
        import httpx2
        from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

        if not download:
            cached = try_to_load_from_cache(self._model, file)
            return Path(cached) if isinstance(cached, str) else None
        try:
            return Path(hf_hub_download(self._model, file))
        except errors.EntryNotFoundError as error:
            # A mirror's plain 404 comes wrapped in the same error as having no connection.
            answer = getattr(error.__cause__ or error, "response", None)
            if answer is not None and answer.status_code == 404:
                return None
            raise OSError(f"the model hub cannot be reached for {file}.") from None
        except httpx2.HTTPError as error:
            raise OSError(f"the model hub did not give {file} ({type(error).__name__}).") from None
