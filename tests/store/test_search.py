"""Shelves that are searched in PostgreSQL, against the same shelves in memory."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import sqlalchemy as sa

from runlore.index.candidates import NOBODY, Probe
from runlore.index.catalog import Catalog
from runlore.index.postgres import PostgresShelf
from runlore.index.shelf import Shelf
from runlore.language.passages import split_passages
from runlore.language.terms import terms
from runlore.model.memory import Kind, Memory, Status
from runlore.model.shelves import Group, ShelfKey
from runlore.model.vectors import Embedding
from runlore.store import memories
from runlore.store.search.schema import metadata as search_tables

START = datetime(2024, 1, 1, tzinfo=UTC)
WORDS = "soup bread oven menu allergen lunch pepper salt fridge order table knife".split()


@pytest.fixture
def database():
    return "postgres"


def direction(text, dimensions=48):
    values = np.random.default_rng(list(text.encode())).normal(size=dimensions)
    return (values / np.linalg.norm(values)).astype(np.float32)


def embedding(text, model="model", dimensions=48):
    spans = tuple(split_passages(text))
    return Embedding(model, spans, np.array([direction(text[a:b], dimensions) for a, b in spans]))


def chatter(count, seed=0):
    draw = random.Random(seed)
    return [" ".join(draw.choices(WORDS, k=draw.randint(2, 9))) + f" n{n}" for n in range(count)]


def write(service, texts, scope="user:ada", tenant="acme", embed=embedding, **fields):
    service.store.ensure_tenant(tenant)
    with service.store.write(tenant) as tx:
        turns = [
            Memory(
                tenant=tenant, id=f"m{tx.arrival()}", scope=scope, kind=Kind.TURN, content=text,
                owner="ada", role=("Ada", "assistant")[n % 2], run_id=f"session-{n // 7}",
                arrival=tx.arrival(), valid_from=START + timedelta(days=n // 3), created_at=START,
            )
            for n, text in enumerate(texts)
        ]  # fmt: skip
        turns = [replace(turn, **fields) for turn in turns]
        memories.add(tx, turns, {text: embed(text) for text in texts})
    return turns


def shelf(service, limit=0, scope="user:ada", tenant="acme"):
    catalog = Catalog(service.store, "model", 2**30, limit)
    return catalog.shelves([ShelfKey(tenant, scope, Group.TURNS)])[0]


def probe(text="", near=None, periods=(), keep=lambda _: True, depth=20, dimensions=48):
    vector = None if near is None else direction(near, dimensions)
    return Probe(list(dict.fromkeys(terms(text))), vector, periods, depth, keep)


def found(shelf, probe):
    return [memory.content for memory in shelf.candidates(probe).memories]


def search_rows(service):
    with service.store.connect() as connection:
        return {
            name: sorted(map(repr, connection.execute(sa.select(table))))
            for name, table in search_tables.tables.items()
        }


def test_both_kinds_of_shelf_describe_candidates_alike(service):
    write(service, [*chatter(25), "Soup, soup and more soup. " * 60, "", "?!"])
    write(service, ["soup that has no vector yet"], embed=lambda _: None, run_id="later")
    write(service, ["soup in another model"], embed=lambda t: embedding(t, "old", 7), run_id="old")
    in_sql, in_memory = shelf(service), shelf(service, limit=1_000)
    assert (type(in_sql), type(in_memory)) == (PostgresShelf, Shelf)
    assert len(in_sql) == len(in_memory) == 30
    assert set(in_sql.speakers()) == set(in_memory.speakers()) == {"Ada"}

    asked = probe("soup from the oven, unheard of", near="soup", depth=40)
    ours, theirs = in_sql.candidates(asked), in_memory.candidates(asked)
    assert ours.memories == theirs.memories
    same_sitting = [np.equal.outer(each.sitting, each.sitting) for each in (ours, theirs)]
    np.testing.assert_array_equal(*same_sitting)
    for name in set(ours.__slots__) - {"memories", "sitting"}:
        np.testing.assert_allclose(
            getattr(ours, name), getattr(theirs, name), atol=0.003, err_msg=name
        )
    near = [
        each.neighbours("soup", direction(chatter(25)[3]), 1)[0] for each in (in_sql, in_memory)
    ]
    assert near[0] == (near[1][0], pytest.approx(near[1][1]))


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("我对花生过敏", "花生"),
        ("The build fails with ERR_TLS_4021.", "ERR_TLS_4021"),
        ("We bought it at the Café", "buy cafe"),
        ("It's in C++ & (not) !rust:* | 'go'", "c++ & !rust:* | ('go"),
    ],
)
def test_words_find_a_text_with_the_turns_beside_it(service, text, query):
    texts = chatter(300)
    texts[10] = text
    write(service, texts)
    candidates = shelf(service).candidates(probe(query))
    contents = [memory.content for memory in candidates.memories]
    at = contents.index(text)
    assert contents[candidates.before[at]] == texts[9]
    assert contents[candidates.after[at]] == texts[11]
    assert candidates.before[contents.index(texts[9])] == NOBODY
    assert len(contents) < 50


@pytest.mark.parametrize("dimensions", [3, 385, 4096])
def test_vectors_of_any_size_find_their_text(service, dimensions):
    texts = chatter(80)
    write(service, texts, embed=lambda text: embedding(text, dimensions=dimensions))
    assert texts[5] in found(shelf(service), probe(near=texts[5], dimensions=dimensions))
    assert texts[5] not in found(shelf(service), probe(near=texts[5], dimensions=9))


def test_a_period_finds_what_was_said_in_it(service):
    write(service, ["a long story that only once, in passing, speaks of soup", *chatter(600)])
    day = START.toordinal()
    assert not any("story" in text for text in found(shelf(service), probe("soup")))
    assert any("story" in t for t in found(shelf(service), probe("soup", periods=[(day, day)])))


def test_the_few_that_are_kept_are_found_behind_the_many_that_are_not(service):
    standing = write(service, ["a long story that only once speaks of soup", "bread"])
    write(service, [f"soup {n}" for n in range(700)], status=Status.SUPERSEDED)
    asked = probe("soup", near="soup 1", keep=lambda memory: memory.status is Status.ACTIVE)
    assert shelf(service).candidates(asked).memories == standing
    assert shelf(service).candidates(probe("soup", keep=lambda _: False)) is None


def test_other_scopes_and_tenants_change_nothing_for_a_small_scope(service):
    texts = chatter(12)
    write(service, texts)
    asked = probe("soup bread", near="soup")
    alone = shelf(service).candidates(asked)
    write(service, [f"soup {n}" for n in range(400)], scope="user:bo")
    write(service, ["soup"] * 400, tenant="other")
    among_many = shelf(service).candidates(asked)
    assert [memory.content for memory in among_many.memories] == texts
    np.testing.assert_array_equal(among_many.rarity, alone.rarity)
    np.testing.assert_array_equal(among_many.centre, alone.centre)


def test_what_is_removed_or_held_back_leaves_no_trace(service):
    first = write(service, chatter(20))
    before = search_rows(service)
    gone, held = write(service, ["the secret soup " * 90, "a second secret"], role="Grace")
    assert search_rows(service) != before
    with service.store.write("acme") as tx:
        memories.remove(tx, [gone])
        memories.update(tx, replace(held, status=Status.QUARANTINED))
    assert search_rows(service) == before
    with service.store.write("acme") as tx:
        memories.remove(tx, first)
    assert not any(search_rows(service).values())


def test_a_shelf_moves_to_the_database_and_back_as_its_size_crosses_the_limit(service):
    catalog = Catalog(service.store, "model", 2**30, 5)
    keys = [ShelfKey("acme", "user:ada", Group.TURNS)]
    first = write(service, chatter(5))
    assert isinstance(catalog.shelves(keys)[0], Shelf)
    write(service, ["one more", "and another"])
    assert isinstance(catalog.shelves(keys)[0], PostgresShelf)
    with service.store.write("acme") as tx:
        memories.remove(tx, first[1:])
    [small] = catalog.shelves(keys)
    assert isinstance(small, Shelf)
    assert found(small, probe("more")) == [first[0].content, "one more", "and another"]
