import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runlore.language.statements import Relation, compare, speaks_of_self
from tests.language.statement_pairs import BATCHES

SAME, SUPERSEDES, CONFLICT, COMPATIBLE = Relation
PAIRS = [pair for batch in BATCHES.values() for pair in batch]
TEXTS = sorted({text for pair in PAIRS for text in pair.texts})


def relation(older, newer, **speakers):
    return compare(older, newer, **speakers).relation


def judged(label, *relations):
    return [pair for pair in PAIRS if pair.label == label and relation(*pair.texts) in relations]


def share(label, *relations):
    return len(judged(label, *relations)) / sum(pair.label == label for pair in PAIRS)


def test_different_statements_never_merge():
    assert judged("conflict", SAME) + judged("compatible", SAME) == []


def test_a_true_statement_is_never_hidden():
    assert judged("compatible", SUPERSEDES) + judged("same", SUPERSEDES) == []


def test_conflicts_are_found_and_rewordings_merge():
    assert share("conflict", SUPERSEDES, CONFLICT) > 0.9
    assert share("same", SAME) > 0.88
    assert share("compatible", CONFLICT) < 0.02


def test_sameness_does_not_depend_on_the_order():
    merged = judged("same", SAME)
    assert [pair for pair in merged if relation(pair.second, pair.first) is not SAME] == []


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Always sign tags.", "Never sign tags."),
        ("The lease lasts 90 seconds.", "The lease lasts two minutes."),
        ("Previews are enabled.", "Previews are turned off."),
        ("I live in Ghent.", "I moved to Porto last week."),
        ("I play squash.", "I no longer play squash."),
        ("I work at Initech.", "I left Initech."),
        ("We use Mocha for API tests.", "We switched from Mocha to Ava."),
    ],
)
def test_a_clear_change_hides_the_older_statement(older, newer):
    assert relation(older, newer) is SUPERSEDES


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("The limit is 10 MB. Uploads are scanned for viruses.", "The limit is 50 MB."),
        ("I live in Ghent and I work at Initech.", "I moved to Porto."),
        ("Backups must be encrypted.", "Backups are not encrypted."),
        ("Use Bandit for security checks.", "Use Semgrep for security checks."),
        ("It is cached.", "It is not cached."),
        ("I live in Ghent.", "I moved to Porto in 2009."),
    ],
)
def test_a_partial_or_doubtful_conflict_hides_nothing(older, newer):
    assert relation(older, newer) is CONFLICT


def test_i_is_each_texts_speaker():
    ana, ben = {"older_speaker": "Ana"}, {"newer_speaker": "Ben"}
    assert relation("I live in Ghent.", "I live in Porto.", **ana, **ben) is COMPATIBLE
    assert relation("I live in Ghent.", "I live in Ghent.", **ana, **ben) is COMPATIBLE
    assert relation("I live in Ghent.", "Ana lives in Ghent.", **ana, **ben) is SAME
    assert relation("I live in Ghent.", "Ana moved to Porto.", **ana, **ben) is SUPERSEDES


def test_speaks_of_self():
    assert speaks_of_self("Deploys are my job.")
    assert not speaks_of_self("We buffer I/O in my-service.")


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("El límite es de 10 MB.", "El límite es de 50 MB."),
        ("```\nlimit = 10\n```", "```\nlimit = 50\n```"),
        ("The limit is 10 MB. " * 200, "The limit is 50 MB. " * 200),
    ],
)
def test_other_languages_code_and_documents_are_only_checked_for_equality(older, newer):
    assert relation(older, newer) is COMPATIBLE
    assert relation(older, older.upper()) is SAME


def test_a_reason_holds_no_word_of_the_texts():
    assert len({compare(*pair.texts).reason for pair in PAIRS}) < 12


WORDS = st.sampled_from(sorted({word for text in TEXTS for word in text.split()}))
SMALL = st.sampled_from("not no to on off is has a the and , : ; - 5 $ I my now only by".split())
JUMBLE = st.lists(WORDS | SMALL, max_size=9).map(" ".join) | st.text(max_size=20)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(JUMBLE, JUMBLE, JUMBLE)
def test_any_text_can_be_compared_and_is_the_same_as_itself(start, one, other):
    assert relation(f"{start} {one}", f"{start} {one}") is SAME
    assert compare(f"{start} {one}", f"{start} {other}").reason


def test_appends_find_their_pair_among_look_alikes(api):
    crowd = [
        {"content": f"The {name} service listens on port {8000 + number}."}
        for number, name in enumerate(f"{a}{b}" for a in "bcdfgh" for b in ("ax", "om", "ul", "ir"))
    ]
    api.post("/v1/memory/append-batch", workspaceId="menu", entries=crowd)
    old = api.append("The admin service listens on port 8080.")
    assert api.append("The admin service is listening on port 8080")["id"] == old["id"]
    new = api.append("The admin service now listens on port 9443.")

    [hidden] = api.memories(status="superseded")
    assert (hidden["id"], hidden["supersededBy"]) == (old["id"], new["id"])
