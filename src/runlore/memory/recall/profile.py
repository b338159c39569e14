"""The lasting facts of a workspace or a user, with no query."""

from runlore.memory.policy import workspace_settings
from runlore.memory.recall.briefing import label_of
from runlore.memory.recall.context import Item, Section, ids_in, render
from runlore.memory.recall.filters import BELIEVED
from runlore.memory.service import Service
from runlore.memory.views import memory_views
from runlore.model import limits
from runlore.model.access import Caller, Capability
from runlore.model.memory import Memory, Status
from runlore.model.scopes import user_scope
from runlore.store import lineage, links, memories
from runlore.store.records import Paging
from runlore.store.session import Reader
from runlore.wire.recall import DEFAULT_TOKENS, GetProfile, Profile

# In the order in which they are shown. A workspace's own types follow, under their names.
_TITLES = {
    "constraint": "Constraints",
    "correction": "Corrections",
    "preference": "Preferences",
    "decision": "Decisions",
    "approved_pattern": "Approved patterns",
    "fact": "Facts",
}
# No line takes fewer, which bounds how many facts are worth reading.
_LEAST_TOKENS_A_LINE = 20


def profile(service: Service, caller: Caller, request: GetProfile) -> Profile:
    """Read the lasting facts of a workspace or another scope, by type. Needs `memory:read`."""
    caller.require(Capability.READ)
    scope = caller.require_scope(request.named_scope or user_scope(caller.user))
    budget = request.max_tokens or DEFAULT_TOKENS
    with service.store.read(caller.tenant) as db:
        by_type = _lasting(db, scope, min(budget // _LEAST_TOKENS_A_LINE + 1, limits.PAGE_ITEMS))
        facts = {fact.id: fact for each in by_type.values() for fact in each}
        disputes = links.standing_conflicts(db, facts)

        def item(fact: Memory) -> Item:
            # Sorted, since the text must not depend on the order in which rows are read.
            conflicts = sorted(disputes.get(fact.id, ()), key=lambda link: link.other_id)
            return Item(
                fact.id, fact.content, fact.valid_from, label_of(fact, fact.content, conflicts)
            )

        sections = [
            Section(
                _TITLES.get(type, type), list(map(item, each)), has_priority=type == "constraint"
            )
            for type, each in by_type.items()
        ]
        context = render(sections, budget)
        items = memory_views(db, caller, [facts[id] for id in ids_in(context)])
    return Profile(items=items, context=context)


def _lasting(db: Reader, scope: str, most: int) -> dict[str, list[Memory]]:
    """The newest facts of each promotable type. Restating one does not move it."""
    settings = workspace_settings(db, scope)
    types = filter(
        settings.promotable, dict.fromkeys([*_TITLES, *sorted(settings.semantic_categories)])
    )
    by_type = {
        type: memories.page(db, Paging(most), Status.ACTIVE, [scope], type=type).items
        for type in types
    }
    # An appended text gives way to the facts drawn from it, which can be superseded one by one.
    drawn = lineage.facts_beside(db, (fact.id for facts in by_type.values() for fact in facts))
    split = {id for id, facts in drawn.items() if any(fact.status in BELIEVED for fact in facts)}
    return {type: [f for f in facts if f.id not in split] for type, facts in by_type.items()}
