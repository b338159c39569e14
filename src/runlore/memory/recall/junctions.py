"""Where memories lead, read from the store: their links, their entities and their episodes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from runlore.index.candidates import Probe
from runlore.index.helix.graph import Junction, Label
from runlore.language.entities import find_entities
from runlore.language.terms import terms
from runlore.memory.service import Service
from runlore.model.memory import Memory
from runlore.model.shelves import Group, ShelfKey
from runlore.store import episodes, lineage, links
from runlore.store.session import Reader

_ENTITIES_A_SEED = 4


def junctions_in_store(service: Service, seeds: Sequence[Memory], most: int) -> list[Junction]:
    """As HelixDB would give them for one tenant's seeds, each cut off at `most` members."""
    if not seeds:
        return []
    with service.store.read(seeds[0].tenant) as db:
        found = list(_by_edges(db, [seed.id for seed in seeds]))
    found += _by_entities(service, seeds, most)
    return [Junction(each.seed, each.through, each.members[:most]) for each in found]


def _by_edges(db: Reader, ids: Sequence[str]) -> Iterator[Junction]:
    linked = {id: [link.other_id for link in each] for id, each in links.of(db, ids).items()}
    memberships = set(episodes.holding(db, ids))
    for edge in lineage.out_of(db, ids):
        linked.setdefault(edge.source_id, []).append(edge.derived_id)
    for edge in lineage.into(db, ids):
        linked.setdefault(edge.derived_id, []).append(edge.source_id)
        if edge.episode_id:
            memberships.add((edge.derived_id, edge.episode_id))
    yield from (Junction(id, Label.MEMORY, members) for id, members in linked.items())

    facts: defaultdict[str | None, dict[str, None]] = defaultdict(dict)
    for edge in lineage.drawn_in(db, (episode_id for _, episode_id in memberships)):
        facts[edge.episode_id][edge.derived_id] = None
    yield from (Junction(id, Label.EPISODE, list(facts[e])) for id, e in sorted(memberships))


def _by_entities(service: Service, seeds: Sequence[Memory], most: int) -> Iterator[Junction]:
    """The store has no table of entities, so the index of words finds their mentions."""

    @cache
    def mentions(scope: str, name: str) -> list[str]:
        keys = [ShelfKey(seeds[0].tenant, scope, group) for group in (Group.FACTS, Group.TURNS)]
        probe = Probe(tuple(dict.fromkeys(terms(name))), None, (), most, lambda _: True)
        found = filter(None, (shelf.candidates(probe) for shelf in service.index.shelves(keys)))
        near = (memory for candidates in found for memory in candidates.memories)
        return [m.id for m in near if name in map(str.casefold, find_entities(m.content))]

    for seed in seeds:
        for name in find_entities(seed.content)[:_ENTITIES_A_SEED]:
            yield Junction(seed.id, Label.ENTITY, mentions(seed.scope, name.casefold()))
