import re
from pathlib import Path

import runlore


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5, as in Debian 12, that matches wrongly. Write `(?>(?:...)*)`."""
    possessive = re.compile(r"\)(?:[*+?]|\{[\d,]+\}+)\+")
    sources = Path(runlore.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if possessive.search(path.read_text())] == []
