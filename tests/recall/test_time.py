"""Current before outdated, and dates in queries."""

from datetime import timedelta

import pytest

from tests.api import texts

CHANGES = [
    ("I live in Paris", "Correction, I moved to Berlin", "where do I live now?"),
    ("I live in Ghent.", "I live in Porto.", "Where do I live now?"),
    ("My manager is Priya.", "My manager is Jonas.", "Who is my manager?"),
]


def turns(api, query, **more):
    return texts(api.search(query, **more)["hits"]["turns"])


def close_episodes(api, clock):
    clock.advance(hours=1)
    api.work()


def on(day, text):
    return {"text": text, "timestamp": f"{day}T12:00:00Z"}


@pytest.mark.parametrize(("old", "new", "query"), CHANGES)
def test_the_current_statement_comes_first(api, clock, small_talk, old, new, query):
    api.ingest(*(on("2024-01-05", t) for t in [old, *small_talk[:6]]), session_id="winter")
    api.ingest(*(on("2024-06-05", t) for t in [new, *small_talk[6:]]), session_id="summer")
    close_episodes(api, clock)
    found = turns(api, query)
    assert found[0] == new
    assert old in found


@pytest.fixture
def moved(api, clock, small_talk):
    noted = {"role": "assistant", "text": "Got it, I will remember that."}
    said = ["I live in Paris", noted, *small_talk, "Correction, I moved to Berlin"]
    api.ingest(*said, scope="project:menu")
    close_episodes(api, clock)
    return api


def test_berlin_comes_first_now(moved):
    for query in (
        "where do I live now?",
        "Where do I live?",
        "Which city do I live in these days?",
    ):
        found = moved.search(query)
        assert "Berlin" in found["hits"]["turns"][0]["text"], query
        assert "Berlin" in found["hits"]["observations"][0]["text"], query
        assert "Berlin" in moved.recall(query)["workspaceEntries"][0]["content"], query


def test_paris_comes_first_for_earlier(moved):
    for query in (
        "where did I live before?",
        "Where did I live before Berlin?",
        "Where did I use to live?",
        "Where did I live previously?",
    ):
        assert turns(moved, query)[0] == "I live in Paris", query
        assert "Paris" in moved.recall(query)["workspaceEntries"][0]["content"], query


@pytest.mark.parametrize(("old", "new", "query"), CHANGES)
def test_appended_facts_put_the_current_one_first_too(api, old, new, query):
    api.append(old, type="fact")
    api.append(new, type="fact")
    assert api.recall(query)["workspaceEntries"][0]["content"] == new


def test_the_last_of_several_changes_wins_whatever_order_they_arrive_in(api, clock):
    moves = ["I live in Paris.", "I moved to Berlin.", "I moved to Lisbon."]
    api.ingest(on("2024-01-01", moves[2]), on("2020-01-01", moves[0]), on("2022-01-01", moves[1]))
    close_episodes(api, clock)
    assert turns(api, "Where do I live?") == moves[::-1]
    assert turns(api, "Where do I live?", as_of="2023-01-01T00:00:00Z") == moves[1::-1]


@pytest.mark.parametrize(
    ("first", "later", "query"),
    [
        ("I live in Paris.", "My sister moved to Rome.", "Where do I live?"),
        ("I live in Paris.", "Tom moved to Rome.", "Where do I live?"),
        ("My sister lives in Rome.", "I moved to Berlin.", "Where does my sister live?"),
        ("I live in Paris, near the canal.", "I moved to Berlin.", "What is near me in Paris?"),
        ("Billing uses PostgreSQL.", "Orders switched to MySQL.", "What does billing use?"),
        ("I am allergic to peanuts.", "I bought a new nut cracker.", "What am I allergic to?"),
        ("I live in Paris.", "I moved the sofa to the window.", "Where do I live?"),
        ("I work at Acme.", "I joined a gym.", "Where do I work?"),
        ("I live in Paris.", "Should I move to Berlin now?", "Where do I live?"),
        ("I live in Paris.", "I hear that Tom moved to Rome.", "Where do I live?"),
        ("I live in Paris.", "Actually, I love pizza.", "Where do I live?"),
        ("My dog is called Rex.", "My cat is called Mia.", "What is my dog called?"),
    ],
)
def test_a_change_to_something_else_does_not_go_first(api, first, later, query):
    api.ingest(first, later)
    assert turns(api, query)[0] == first


def test_before_as_part_of_a_rule_brings_back_no_outdated_fact(api):
    api.append("The cache TTL is 60 seconds.", type="decision")
    api.append("The cache TTL is 300 seconds.", type="decision")
    found = api.recall("Which cache TTL do we set before a deploy?")["workspaceEntries"]
    assert texts(found) == ["The cache TTL is 300 seconds."]


@pytest.mark.parametrize(
    ("when", "dish"),
    [
        ("in March 2024", "risotto"),
        ("on 9 July 2024", "paella"),
        ("on July 9th", "paella"),
        ("on 2023-11-20", "ramen"),
        ("in 2023", "ramen"),
        ("in the summer of 2024", "paella"),
    ],
)
def test_a_date_in_the_query(api, when, dish):
    for day, cooked in {
        "2023-11-20": "ramen",
        "2024-03-14": "risotto",
        "2024-07-09": "paella",
    }.items():
        api.ingest(on(day, f"I cooked {cooked} for dinner."), session_id=day)
    assert dish in turns(api, f"What did I cook {when}?")[0]


@pytest.mark.parametrize(
    ("when", "dish"),
    [("yesterday", "soup"), ("three weeks ago", "curry"), ("5 months ago", "stew")],
)
def test_a_relative_date_in_the_query(api, clock, when, dish):
    for days, cooked in {150: "stew", 21: "curry", 1: "soup", 0: "pasta"}.items():
        api.ingest(on((clock() - timedelta(days)).date(), f"I cooked {cooked} for dinner."))
    assert dish in turns(api, f"What did I cook {when}?")[0]
