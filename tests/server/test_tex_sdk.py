"""The public client, unchanged, against a live server."""

import pytest
import tex
from tex import Tex

from tests.api import READ, WRITE, make_key
from tests.conftest import DATABASES


@pytest.fixture(params=DATABASES[:2])
def database(request):
    return request.param


@pytest.fixture
def admin(url, key):
    with Tex(key, base_url=url) as client:
        yield client


@pytest.fixture
def grace(url, key):
    with Tex(key, base_url=url, user_id="grace") as client:
        yield client


def say(client, text, **more):
    return client.conversations.remember([{"role": "user", "text": text}], session_id="s", **more)


def heard(client, question, **more):
    return [hit.text for hit in client.recall(question, session_id="other", **more).hits.turns]


def test_whoami_names_the_key_or_the_user_it_acts_for(admin, grace):
    assert admin.auth.whoami().items() >= {"org_id": "acme", "user_id": "ada"}.items()
    assert grace.auth.whoami()["user_id"] == "grace"


def test_an_unknown_key_is_an_authentication_error(url):
    with pytest.raises(tex.AuthenticationError):
        Tex("rl_unknown", base_url=url).auth.whoami()


def test_an_expired_token_is_refreshed(admin, clock):
    say(admin, "The terrace opens in May.")
    clock.advance(hours=2)
    assert heard(admin, "terrace") == ["The terrace opens in May."]


@pytest.mark.parametrize("mode", ["active", "deep"])
def test_remember_and_recall(admin, mode):
    turn = {"role": "user", "text": "I met Priya in Lisbon.", "timestamp": "2024-03-05 15:00"}
    stored = admin.conversations.remember(
        [{**turn, "observations": ["Priya lives in Lisbon."]}], session_id="s", timezone="+02:00"
    )
    assert len(stored.active_fragment_ids) == len(stored.turn_ids) == 2
    assert stored.turn_times[0].timestamp.startswith("2024-03-05T13:00")

    found = admin.recall("where is Priya?", session_id="s", mode=mode, include_timeline=True)
    assert [hit.id for hit in found.hits.turns] == stored.turn_ids[:1]
    assert [hit.text for hit in found.hits.observations] == ["Priya lives in Lisbon."]
    assert "Priya" in [entity.label for entity in found.hits.entities]
    assert "2024-03-05" in found.timeline
    assert (found.mode, found.confidence > 0) == (mode, True)
    assert not heard(admin, "where is Priya?", min_score=0.99)


def test_supersede_and_forget(admin):
    old = say(admin, "My desk is on the second floor.")
    new = say(admin, "My desk is on the fifth floor.", supersedes=[*old.turn_ids, "unknown"])
    assert (new.superseded, len(new.supersede_errors)) == (old.turn_ids, 1)
    assert heard(admin, "my desk") == ["My desk is on the fifth floor."]

    receipt = admin.conversations.forget(new.turn_ids[0], reason="asked to")
    assert (receipt.forgotten, receipt.errors) == (True, [])
    assert say(admin, "My desk is on the fifth floor.").not_stored_forgotten == new.turn_ids
    assert "My desk is on the fifth floor." not in heard(admin, "my desk")
    with pytest.raises(tex.NotFoundError):
        admin.conversations.forget("unknown")


def test_users_share_only_the_scopes_granted(admin, grace):
    say(admin, "My locker code is in my diary.")
    say(admin, "The menu changes on Mondays.", scope="project:menu")
    assert not heard(grace, "menu")
    with pytest.raises(tex.PermissionDeniedError, match="project:menu"):
        heard(grace, "menu", scope="project:menu")

    assert admin.scopes.grant("grace", "project:menu").created
    assert not admin.scopes.grant("grace", "project:menu").created
    assert [m.scope_id for m in admin.scopes.list(user_id="grace").memberships] == ["project:menu"]
    assert heard(grace, "menu") == ["The menu changes on Mondays."]

    assert admin.scopes.revoke("grace", "project:menu").removed
    assert not heard(grace, "menu")


def test_only_an_administrator_grants_and_erases(url, service, grace):
    member = Tex(make_key(service, "lin", (READ, WRITE)), base_url=url)
    for client in (member, grace):
        with pytest.raises(tex.PermissionDeniedError):
            client.scopes.grant("lin", "team:pastry")
        with pytest.raises(tex.PermissionDeniedError):
            client.deletions.delete_user("ada")


@pytest.mark.parametrize(
    "erase",
    [
        lambda deletions, _: deletions.delete_user("grace"),
        lambda deletions, _: deletions.delete_user_scope("grace"),
        lambda deletions, _: deletions.delete_scope("user:grace"),
        lambda deletions, id: deletions.delete_memory(id, owner_user_id="grace"),
    ],
    ids=["user", "user_scope", "scope", "memory"],
)
def test_a_deletion_erases_at_once_and_leaves_a_receipt(admin, grace, erase):
    say(admin, "I keep bees.")
    receipt = erase(admin.deletions, say(grace, "I keep bees.").turn_ids[0])
    assert (receipt.status, receipt.purge_after) == ("completed", None)
    assert admin.deletions.get(receipt.request_id).tiers == receipt.tiers
    assert (heard(grace, "bees"), heard(admin, "bees")) == ([], ["I keep bees."])
