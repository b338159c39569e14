from bench.kills import WRITES, kill_often


def test_a_kill_during_any_write_leaves_it_whole_or_undone_and_a_repeat_doubles_nothing(postgres):
    outcomes = kill_often(postgres, kills=len(WRITES))
    assert [fell.total() for fell in outcomes.values()] == [1] * len(WRITES)
