"""The examples and the Python in the manual run as they are written."""

import re
import runpy
from pathlib import Path

import pytest

from runlore import Memory

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.usefixtures("loaded_model")


def printed_by(example, capsys):
    runpy.run_path(str(ROOT / "examples" / example), run_name="__main__")
    return capsys.readouterr().out


def test_the_agent_loop_learns_a_shorter_way(capsys):
    first, second, *context = printed_by("agent_loop.py", capsys).splitlines()
    assert "successful with 4 tools" in first
    assert "successful with 2 tools (edit_code, run_tests)" in second
    assert "Allergens are stored as tags" in "".join(context)


def test_the_langgraph_agent_remembers_each_guest_apart(capsys):
    replies = re.findall("agent: (.*)", printed_by("langgraph_agent.py", capsys))
    assert replies[1].startswith("Take the green curry.")
    assert replies[2] == "Take the satay."


@pytest.mark.usefixtures("configured")
@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_of_a_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text()
    blocks = list(re.finditer(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    assert blocks
    names = {}
    try:
        for block in blocks:
            # Padded, so that a failure names the page's own line.
            padding = "\n" * text.count("\n", 0, block.start(1))
            exec(compile(padding + block[1], ROOT / page, "exec"), names)
    finally:
        for value in names.values():
            if isinstance(value, Memory):
                value.close()
