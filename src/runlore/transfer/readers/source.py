"""The bytes to be read: a file, or the conversations within an export's zip."""

import codecs
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from runlore.model.errors import InvalidInput

_CONVERSATIONS = re.compile(r"conversations(?:-\d+)?\.json", re.IGNORECASE)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
# Longer than any request, and short enough that a file with no line breaks is not held whole.
LONGEST_LINE = 16 * 2**20


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    opener: Callable[[], IO[bytes]]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The bytes after a byte-order mark."""
        with self.opener() as stream:
            if stream.read(3) != codecs.BOM_UTF8:
                stream.seek(0)
            yield stream

    def lines(self, limit: int = LONGEST_LINE) -> Iterator[str]:
        """Each line, ending in "\\n" however it was saved. One past the limit comes in pieces."""
        with io.TextIOWrapper(self.opener(), "utf-8-sig", "surrogateescape") as text:
            for number, line in enumerate(iter(partial(text.readline, limit), ""), 1):
                # A pasted text may hold a NUL, but UTF-16 has them from its first line on.
                if _NOT_UTF8.search(line) or (number == 1 and "\x00" in line):
                    raise InvalidInput(
                        f"{self.name}, line {number}: not UTF-8 text. Save the file as UTF-8."
                    )
                yield line


@contextmanager
def sources(path: Path) -> Iterator[list[Source]]:
    if path.exists() and not path.is_file():
        raise InvalidInput(f"{path} is a folder or a pipe. Name a file, or an export's zip.")
    with path.open("rb") as stream:
        zipped = stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    if not zipped:
        yield [Source(path.name, lambda: path.open("rb"))]
        return
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in sorted(archive.infolist(), key=lambda member: member.filename)
            if _CONVERSATIONS.fullmatch(PurePosixPath(member.filename).name)
        ]
        if not members:
            raise InvalidInput(
                f"{path.name} holds no conversations.json, so it is no ChatGPT or Claude export. "
                "Unpack it and import its files."
            )
        if any(member.flag_bits & 1 for member in members):
            raise InvalidInput(f"{path.name} has a password. Unpack it and import its files.")
        yield [
            Source(PurePosixPath(member.filename).name, partial(archive.open, member))
            for member in members
        ]
