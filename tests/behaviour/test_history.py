from tests.api import texts

THIRTY, SIXTY, NINETY = (f"The request timeout is {n} seconds." for n in (30, 60, 90))


def held(api, **more):
    return texts(api.recall("request timeout", **more)["workspaceEntries"])


def test_the_later_statement_stands_and_both_record_the_conflict(api):
    old = api.append(THIRTY, occurredAt="2024-01-01T00:00:00Z")
    new = api.append(SIXTY, occurredAt="2024-06-01T00:00:00Z")
    old = api.get(f"/v1/memory/{old['id']}")
    assert (old["status"], old["validTo"]) == ("superseded", "2024-06-01T00:00:00Z")
    assert [c["memoryId"] for c in old["conflicts"] + new["conflicts"]] == [new["id"], old["id"]]
    assert held(api) == [SIXTY] and len(api.items("/v1/conflicts")) == 1
    assert held(api, asOf="2024-03-01T00:00:00Z") == [THIRTY]
    assert held(api, asOf="2023-01-01T00:00:00Z") == []
    assert texts(api.get(f"/v1/memory/{new['id']}/lineage")["history"]) == [THIRTY, SIXTY]


def test_what_happened_later_stands_whatever_the_order_of_writing(api):
    api.append(NINETY, occurredAt="2024-09-01T00:00:00Z")
    assert api.append(THIRTY, occurredAt="2024-01-01T00:00:00Z")["status"] == "superseded"
    api.append(SIXTY, occurredAt="2024-05-01T00:00:00Z")
    by_month = [held(api, asOf=f"2024-{month:02}-01T00:00:00Z") for month in (2, 6, 10)]
    assert by_month == [[THIRTY], [SIXTY], [NINETY]]


def test_restating_a_superseded_fact_makes_it_current_again(api):
    first = api.append(THIRTY)
    api.append(SIXTY)
    assert api.append(THIRTY)["status"] == "active" and held(api) == [THIRTY]
    api.post(f"/v1/memory/{first['id']}/review", 409, action="restore")


def test_a_restored_fact_stands_beside_its_rival_and_recall_marks_both(api):
    old, new = api.append(THIRTY), api.append(SIXTY)
    restored = api.post(f"/v1/memory/{old['id']}/review", action="restore")
    assert (restored["status"], restored["validTo"]) == ("active", None)
    assert sorted(held(api)) == [THIRTY, SIXTY]
    assert f"conflicts with {new['id']}" in api.recall("request timeout")["context"]


def test_two_people_do_not_conflict_about_themselves(api):
    api.member("bo").append("I live in Paris.")
    api.member("cy").append("I live in Berlin.")
    api.member("di").append("I live in Berlin.")
    assert [memory["conflicts"] for memory in api.memories()] == [[], [], []]


def test_a_longer_text_is_not_hidden_for_one_outdated_sentence(api):
    long = api.append(f"{THIRTY} Deploys go out on Tuesdays. The cache lives in Redis.")
    api.append(SIXTY)
    assert api.get(f"/v1/memory/{long['id']}")["status"] == "active"
