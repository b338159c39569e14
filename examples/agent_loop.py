"""A plain agent loop that learns: it finds a way once, and follows it the next time.

    python examples/agent_loop.py

`choose_tools` stands in for a model, so this runs with no API key.
"""

from tempfile import TemporaryDirectory

from runlore import Memory

TOOLS = {
    "search_docs": "Searched the docs for how filters work",
    "read_code": "Read the menu's filter code",
    "edit_code": "Added a filter on the dish tags",
    "run_tests": "Ran the menu's tests",
}
HELPFUL = ("edit_code", "run_tests")


def choose_tools(recalled):
    """A real agent would put `recalled.context` in its prompt. This one reads the procedure."""
    if recalled.procedures:
        return [step.tool for step in recalled.procedures[0].steps if step.tool]
    return list(TOOLS)


def work(memory, goal):
    # Leaving the block consolidates the run. An exception in it would be kept as a violation.
    with memory.run(goal=goal) as run:
        tools = choose_tools(run.recall(goal))
        for tool in tools:
            # Only the steps that helped are recorded, so only those are repeated.
            if tool in HELPFUL:
                run.append(TOOLS[tool], type="action", layer="Session", metadata={"tool": tool})
        run.append("Allergens are stored as tags on each dish.", type="decision")
        run.append("Filtering dishes by tag passed review.", type="approved_pattern")
    print(f"{goal}: {run.result.outcome} with {len(tools)} tools ({', '.join(tools)})")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Memory(folder, workspace="menu") as memory:
        work(memory, "Add a nut-free filter to the menu")
        work(memory, "Add a gluten-free filter to the menu")
        print(f"\n{memory.recall('how are allergens stored?', limit=1).context}")
