"""Fit the ranker's weights, and check them on conversations that were left out of the fit.

python -m bench.fit ../shared [--write]
"""

import argparse
import json
import random
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from bench.cached_embedder import CachedEmbedder
from bench.conversations import TOP, family, read_conversations, read_workspace_facts, shelve
from bench.made_questions import among_few, at_once, in_bursts, lookups
from runlore.index.columns import best
from runlore.memory.recall import rank
from runlore.memory.recall.query import read_query
from runlore.memory.recall.signals import measure
from runlore.model.clock import system_clock
from runlore.model.memory import Kind

# How much each kind of question counts. The last five keep the weights honest where the files' own
# questions do not go: short messages in a row, exact words, a few unrelated turns, and a
# workspace's facts, both as facts and as the turns of one session.
SHARES = {
    **{"locomo": 0.55, "beam": 0.18},
    **{"bursts": 0.1, "lookup": 0.04, "few": 0.05, "facts": 0.04, "said": 0.04},
}
MADE_A_FILE = 30
# No question tells these apart from others, or is about a second user, so they are not fitted.
# In a memory of one short session, a match must stand out, and an answer above its question.
BOUNDS = {
    "fact": (1.0, 1.0),
    "doubt": (-1.5, -1.5),
    "someone_else": (-3.0, -3.0),
    "identifier": (3.0, 3.0),
    "other_script": (6.0, 6.0),
    "meaning": (2.5, np.inf),
    "only_asks": (-np.inf, -2.0),
    # The workspace's queries avoid its facts' words more than real ones do.
    "words_of_fact": (-1.2, np.inf),
}
RIDGE = 5e-4
FOLDS = 5


@dataclass
class Case:
    file: str
    kind: str
    signals: dict
    is_evidence: np.ndarray
    evidence: int


def ask(text, shelf, embedder):
    query = read_query(text, embedder.embed_words, system_clock(), [shelf], "bench")
    return query, rank.gather(query, [shelf], TOP, lambda _: True)


def read_cases(conversations, shelves, embedder):
    for name, conversation in conversations.items():
        chance, whole = random.Random(name), shelves[name]
        asked = [(family(name), question, whole) for question in conversation["questions"]]
        for question in islice(lookups(conversation["turns"], chance), MADE_A_FILE):
            asked.append(("lookup", question, whole))
        for question, turns in islice(among_few(conversation, chance), MADE_A_FILE):
            asked.append(("few", question, shelve(turns, embedder)))
        if family(name) == "locomo":
            turns, questions = in_bursts(conversation)
            shelf = shelve(turns, embedder)
            asked += [("bursts", question, shelf) for question in questions]
        for kind, question, shelf in asked:
            yield read_case(name, kind, question["question"], question["evidence"], shelf, embedder)
    yield from workspace_cases(list(conversations), embedder)


def workspace_cases(files, embedder):
    """Spread over the files' names, so that each fold leaves some out."""
    facts = read_workspace_facts()
    for kind, stored_as in (("facts", Kind.FACT), ("said", Kind.TURN)):
        shelf = shelve(at_once(facts), embedder, stored_as)
        for name, (fact, questions) in zip(cycle(files), facts.items()):
            yield from (read_case(name, kind, each, [fact], shelf, embedder) for each in questions)


def read_case(file, kind, question, evidence, shelf, embedder):
    query, pool = ask(question, shelf, embedder)
    is_evidence = np.array([memory.id in evidence for memory in pool.memories])
    return Case(file, kind, measure(query, pool), is_evidence, len(set(evidence)))


def table(signals, names):
    absent = np.zeros_like(signals["meaning"])
    return np.array([signals.get(name, absent) for name in names], np.float32).T


def fit(cases, names):
    """Minimise the softmax loss of each evidence turn against the candidates that are none."""
    values = np.concatenate([table(case.signals, names) for case in cases])
    # The ridge weighs a signal by how much it varies, so that its unit does not matter.
    scale = values.std(axis=0).clip(0.05)
    values /= scale
    sizes = np.array([len(case.is_evidence) for case in cases])
    starts, case_of = sizes.cumsum() - sizes, np.arange(len(cases)).repeat(sizes)
    is_evidence = np.concatenate([case.is_evidence for case in cases])
    right = is_evidence.nonzero()[0]
    kinds = [case.kind for case in cases]
    counts = {kind: kinds.count(kind) for kind in SHARES}
    worth = np.array([SHARES[c.kind] / counts[c.kind] / c.evidence for c in cases])[case_of[right]]

    def loss(weights):
        scores = (values @ weights.astype(np.float32)).astype(float)
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[case_of])
        wrong = odds * ~is_evidence
        against = np.add.reduceat(wrong, starts)[case_of[right]]
        chance = odds[right] / (odds[right] + against)
        pull = worth * (1 - chance)
        slope = wrong * np.bincount(case_of[right], pull / against, len(cases))[case_of]
        slope[right] -= pull
        gradient = slope.astype(np.float32) @ values + 2 * RIDGE * weights
        return RIDGE * weights @ weights - worth @ np.log(chance), gradient

    bounds = np.array([BOUNDS.get(name, (-np.inf, np.inf)) for name in names]) * scale[:, None]
    found = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds)
    return dict(zip(names, (found.x / scale).tolist(), strict=True))


def scores_of(signals, weights):
    return table(signals, weights) @ np.array(list(weights.values()), np.float32)


def recall_of(case, weights):
    return case.is_evidence[best(scores_of(case.signals, weights), TOP)].sum() / case.evidence


def left_out(cases, names):
    """Each case's recall with weights that saw neither its file nor one of the other family."""
    files = sorted({case.file for case in cases})
    fold = {name: at % FOLDS for at, name in enumerate(files)}
    fitted = [fit([c for c in cases if fold[c.file] != out], names) for out in range(FOLDS)]
    return [recall_of(case, fitted[fold[case.file]]) for case in cases]


def report(title, cases, recalls):
    kinds = np.array([case.kind for case in cases])
    means = (f"{kind} {100 * np.array(recalls)[kinds == kind].mean():5.1f}" for kind in SHARES)
    print(f"{title:28}", *means, sep="  ")


def answer_cases(conversations, shelves, embedder, weights):
    """Each question with its answer in memory and without, among all turns and among a few."""

    def evidence_for(question, shelf):
        query, pool = ask(question, shelf, embedder)
        return rank.evidence(pool, best(scores_of(measure(query, pool), weights), TOP))

    chance, names = random.Random(0), list(conversations)
    for name, conversation in conversations.items():
        turns = conversation["turns"]
        for question in chance.sample(conversation["questions"], 17):
            answers = [turn for turn in turns if turn["id"] in question["evidence"]]
            other = chance.choice([each for each in names if each != name])
            size = chance.choice([2, 4, 8, 20])
            strangers = chance.sample(conversations[other]["turns"], size)
            for shelf, answered in (
                (shelves[name], True),
                (shelves[other], False),
                (shelve(answers + strangers[1:], embedder), True),
                (shelve(strangers, embedder), False),
            ):
                yield evidence_for(question["question"], shelf), answered
    facts = read_workspace_facts()
    for fact, questions in facts.items():
        others = chance.sample([each for each in facts if each != fact], chance.choice([3, 9, 30]))
        for held, answered in (([fact, *others[1:]], True), (others, False)):
            shelf = shelve(at_once(held), embedder, Kind.FACT)
            yield from ((evidence_for(each, shelf), answered) for each in questions)


def fit_answered(cases):
    """Logistic regression of whether memory holds the answer."""
    values = np.array([list(evidence.values()) for evidence, _ in cases])
    sign = np.array([1 if answered else -1 for _, answered in cases])
    weights = minimize(
        lambda w: np.logaddexp(0, -sign * (values @ w)).mean() + 2e-4 * w[1:] @ w[1:],
        np.zeros(values.shape[1]),
    ).x
    yes, no = (expit(values[sign == side] @ weights) for side in (1, -1))
    print(
        f"median confidence: {np.median(yes):.2f} with an answer, {np.median(no):.2f} without;"
        f" area under the ROC curve {(yes[:, None] > no).mean():.2f}"
    )
    return dict(zip(cases[0][0], weights.tolist(), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("shared", help="the folder that holds data/recall")
    parser.add_argument("--write", action="store_true", help="replace the product's weights")
    parser.add_argument("--ablate", action="store_true", help="also fit without each signal")
    options = parser.parse_args()
    conversations, embedder = read_conversations(options.shared), CachedEmbedder()
    shelves = {name: shelve(each["turns"], embedder) for name, each in conversations.items()}
    cases = list(read_cases(conversations, shelves, embedder))
    names = sorted({*BOUNDS, *(name for case in cases for name in case.signals)})
    weights = fit(cases, names)
    report("among the candidates", cases, [c.is_evidence.sum() / c.evidence for c in cases])
    report("recall@10, fitted on all", cases, [recall_of(case, weights) for case in cases])
    report("recall@10, left out", cases, left_out(cases, names))
    for name in names if options.ablate else ():
        report(f"  without {name}", cases, left_out(cases, [n for n in names if n != name]))
    answered = fit_answered(list(answer_cases(conversations, shelves, embedder, weights)))
    fitted = {
        part: {name: round(weight, 2) for name, weight in found.items()}
        for part, found in (("signals", weights), ("answered", answered))
    }
    print(json.dumps(fitted))
    if options.write:
        Path(rank.__file__).with_name("weights.json").write_text(
            json.dumps(fitted, indent=2) + "\n"
        )


if __name__ == "__main__":
    main()
