def test_a_run_that_changes_its_mind_is_summed_up_by_what_stands(api):
    first, second = "The request timeout is 30 seconds.", "The request timeout is 60 seconds."
    done = api.run("1", ("decision", first), ("decision", second))

    assert second in done["summary"]
    assert first not in done["summary"]
    assert [memory["content"] for memory in api.memories(status="superseded")] == [first]
