"""ONNX Runtime and the tokenizer library, which load only when a model does."""

import atexit
import ctypes
import os
import platform
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import NDArray

from runlore.model.errors import Unavailable

T = TypeVar("T")
R = TypeVar("R")

_MOST_CORES = 4
# A longer job keeps to one core, and leaves the rest to other callers.
_MOST_SHARED = 256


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


NATIVE = _Native()


@contextmanager
def loading(what: str) -> Iterator[None]:
    """Turns a missing or damaged file into `Unavailable`."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    with NATIVE:
        from onnxruntime.capi import onnxruntime_pybind11_state as faults
        from safetensors import SafetensorError
    try:
        yield
    except (
        OSError, ValueError, SafetensorError, faults.Fail, faults.InvalidArgument,
        faults.InvalidGraph, faults.InvalidProtobuf, faults.NoSuchFile,
    ) as error:  # fmt: skip
        raise Unavailable(f"{what} did not load: {error}") from None


def open_tokenizer(file: Path, most_tokens: int | None = None) -> Any:
    with NATIVE:
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(file)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(most_tokens) if most_tokens else None
        return tokenizer.compile()


def open_session(
    graph: Path, threads: int, weights: Mapping[str, NDArray[Any]] | None = None
) -> Any:
    """`weights` are for a graph that comes without its own."""
    with NATIVE:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if weights:
            values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, weights.values()))
            options.add_external_initializers(list(weights), values)
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def release_memory() -> None:
    """Loading frees hundreds of megabytes, which glibc would otherwise keep for itself."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class SpareCores:
    """Shares a call's items out among the cores that no other call is using."""

    def __init__(self, threads: int, items_a_core: int) -> None:
        cores = min((os.cpu_count() or 1) // threads, _MOST_CORES)
        self._free = threading.Semaphore(max(cores - 1, 0))
        self._items_a_core = items_a_core

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        results: dict[int, R] = {}
        places = iter(range(len(items)))

        def work() -> None:
            for at in places:
                results[at] = function(items[at])

        is_shared = len(items) <= _MOST_SHARED and not NATIVE.ending
        with ExitStack() as helpers:
            for _ in range(len(items) // self._items_a_core if is_shared else 0):
                if not self._free.acquire(blocking=False):
                    break
                helpers.callback(self._free.release)
                helper = threading.Thread(target=work, name="runlore-model", daemon=True)
                helper.start()
                helpers.callback(helper.join)
            work()
        return [results[at] for at in range(len(items))]
