from datetime import UTC, datetime

import pytest

from runlore.language.grounding import is_grounded

SOURCE = (
    "I moved billing to Postgres 15 yesterday. We never deploy on Fridays. "
    "Backups run before the export, and are kept for two weeks."
)


def grounded(fact):
    return is_grounded(fact, SOURCE, speaker="Ana", at=datetime(2024, 5, 15, tzinfo=UTC))


@pytest.mark.parametrize(
    "fact",
    [
        "Ana moved billing to Postgres 15 on 14 May 2024.",
        "Billing was moved to Postgres 15 on 2024-05-14.",
        "The team does not deploy on Fridays.",
        "Backups are kept for 2 weeks.",
    ],
)
def test_a_rewording_is_traced(fact):
    assert grounded(fact)


@pytest.mark.parametrize(
    "fact",
    [
        "Ana moved billing to Postgres 16.",
        "Ana moved billing to MySQL.",
        "Ana moved billing to Postgres 15 on 3 June 2024.",
        "The team deploys on Fridays.",
        "Backups are not kept for two weeks.",
        "Backups run after the export.",
        "Billing is slow because nobody tunes the indexes.",
        "Postgres 15",
        "",
    ],
)
def test_another_name_number_date_polarity_or_claim_is_not(fact):
    assert not grounded(fact)
