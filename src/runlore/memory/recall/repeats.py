"""When one text says nothing that another has not said."""

from itertools import pairwise
from typing import Self

# A text may be this much shorter than the one that it repeats, and one word in so many may differ.
_LEAST_SHARE = 0.6
_WORDS_A_DIFFERENCE = 30
_CHARACTERS_READ = 4_000

_MARKS_TO_SPACES = bytes(32 if chr(byte) in "!\"'(),.:;?-*`" else byte for byte in range(256))
# Words whose coming or going leaves a statement what it was.
_FILLER = frozenset(
    b"""a an the is are be that so really just very also please ok okay each every all always again
    remember reminder note fyi btw""".split()
)
_NEGATIONS = frozenset(b"no not never t without cannot unless except only".split())
_OF_SELF = frozenset(b"i my me".split())


class Wording:
    def __init__(self, text: str, speaker: str | None) -> None:
        opening = text[:_CHARACTERS_READ].lower()
        self._words = opening.encode(errors="replace").translate(_MARKS_TO_SPACES).split()
        self._set = set(self._words) - _FILLER
        self._speaker = None if _OF_SELF.isdisjoint(self._set) else speaker
        self._allowed = len(self._set) // _WORDS_A_DIFFERENCE

    def repeats(self, other: Self) -> bool:
        """Whether it adds nothing to the other. Showing a repeat is better than losing a fact."""
        ours, theirs = self._set, other._set
        if not (len(ours - theirs) <= self._allowed if self._allowed else ours <= theirs):
            return False
        if len(ours) < _LEAST_SHARE * len(theirs) or self._speaker != other._speaker:
            return False
        if any(word in _NEGATIONS or not word.isalpha() for word in ours ^ theirs):
            return False
        # One clause may have moved, but "from A to B" is not "from B to A".
        order = {word: at for at, word in enumerate(dict.fromkeys(other._words)) if word in theirs}
        places = [order[word] for word in dict.fromkeys(self._words) if word in order]
        return sum(first > second for first, second in pairwise(places)) <= 1
