"""Decide whether two statements say the same, conflict, or can both be true."""

from runlore.language.statements.texts import compare
from runlore.language.statements.verdict import Relation, Verdict
from runlore.language.statements.words import speaks_of_self

__all__ = ["Relation", "Verdict", "compare", "speaks_of_self"]
