"""Made-up statements in any amount, few of which repeat or contradict each other."""

_SYLLABLES = "ba do fi gu ka lo mi nu pa ro ti zu".split()
_THINGS = "service queue report importer dashboard gateway archive scheduler".split()
_PREDICATES = (
    "keeps its invoices in {name}",
    "is reviewed by {name} before each release",
    "retries a failed payment {number} times",
    "sends its alerts to the {name} team",
    "was moved to the {name} cluster in March",
    "must answer within {number} milliseconds",
    "reads customer addresses from {name}",
    "deletes old drafts after {number} days",
)


def name(random):
    return "".join(random.choices(_SYLLABLES, k=4)).title()


def sentence(random, subject=None):
    predicate = random.choice(_PREDICATES).format(name=name(random), number=random.randint(2, 900))
    return f"The {subject or name(random)} {random.choice(_THINGS)} {predicate}."


def paragraph(random, characters):
    return " ".join(sentence(random) for _ in range(characters // 40 + 1))[:characters]


def question(random):
    return f"Which {random.choice(_THINGS)} {random.choice(_PREDICATES).partition(' {')[0]}?"
