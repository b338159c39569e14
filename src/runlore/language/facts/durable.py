"""Judge whether a spoken clause is worth remembering."""

import re
from itertools import pairwise, takewhile

from runlore.language.dates import MONTHS
from runlore.language.entities import find_entities
from runlore.language.lexicon import (
    AUXILIARIES,
    FUNCTION_WORDS,
    VERBS,
    is_adverb,
    is_past,
    is_verb,
    word_set,
    words_of,
)

_SELF = word_set("i i'm i've i'll i'd me my myself mine we we're we've we'll our")
_ASKING_WORDS = word_set("what how which why where who any please here")
_AFTER_ORDER = (FUNCTION_WORDS - AUXILIARIES - {"of", "and"}) | {"sure", "going"}
_LISTENER = re.compile(r"\b(?:you|your|yours|yourself|ya|y'all|u|let['’]s)\b", re.I)
# "We" and "us" as everybody: "books take us to other worlds".
_EVERYBODY = re.compile(
    r"\b(?:(?:help|make|give|bring|remind|teach|take|let|keep|lift|show|allow|inspire|connect"
    r"|transport|push)(?:s|es)? us|(?:what|how|that|when|if) we (?:can|all|do|love|need)|all of us"
    r"|is how we"
    r"|our (?:lives|dreams|goals|world|own|souls?|hearts?|minds?|passions?))\b",
    re.I,
)
# A verdict on something, which the next turn would not miss.
_VERDICT = re.compile(
    r"\b(?:is|are|was|were|be|been|feels?|felt|\w+['’]s) (?:(?:\w+ly|so|such|just|super|pretty"
    r"|very|always|an?) )*(?:amazing|awesome|great|incredible|cool|nice|fantastic|wonderful|good"
    r"|interesting|intriguing|inspiring|rewarding|essential|key|helpful|beautiful|a bummer"
    r"|the best|(?:wild|crazy) ride|roller ?coaster|tough|worth it|encouraging|memorable"
    r"|electric)\b"
    r"|\bmakes? (?:\w+ )?sense\b"
    r"|\b(?:sounds?|looks?|seems?) (?:like|\w+ly|so|great|good|perfect|interesting|fun)\b",
    re.I,
)
_DATED = re.compile(rf"\b(?:{'|'.join(MONTHS)}) \d|\d (?:{'|'.join(MONTHS)})\b|\$\d")
_SOFTENERS = r"(?:(?:\w+ly|so|just|also|still|very|super|a bit|pretty|now|always|not|quite) )*"
# How the speaker takes the conversation, and what they want from it.
_REACTION = re.compile(
    rf"(?:I|we)(?:['’]m|['’]re| am| are| was| feel|['’]ve been| have been) {_SOFTENERS}"
    r"(?:glad|sure|sorry|wondering|curious|confused|unsure|here|grateful|thankful|blessed|lucky"
    r"|happy (?:to|for|that|with)|hoping (?:to get|for some|someone)|asking|not certain|stuck"
    r"|trying to (?:understand|figure out|make sure|see|grasp|wrap|get a)|looking for (?:some )?"
    r"(?:advice|help|guidance|tips|suggestions|feedback|recommendations|a way|ways)"
    r"|having (?:some |a bit of )?trouble (?:understanding|figuring|with the)|off to|good\b)"
    rf"|I(?:['’]d| would|['’]ll| will| can| could| do)? {_SOFTENERS}(?:agree|appreciate"
    r"|bet|see|guess"
    r"|wonder|hope(?! to)|understand|get (?:it|that|what|how)|mean|suppose"
    r"|know\b(?! how to| (?-i:[A-Z]\w))|see if|think I (?:get|understand|got|see)"
    r"|imagine|relate|promise|hear|wish|(?:want|need|like|love|wanted) to (?:know|understand|ask"
    r"|make sure|ensure|confirm|check|verify|see|hear|share|say|get this|be sure)|use some"
    r"|(?:need|want|like) (?:some |a little )?(?:help|advice|guidance)"
    r"|keep (?:going|pushing|at)|need an? (?:recipe|list|script|function|summary|example|hand)"
    r"|have (?:a|one|another|some) (?:\w+ )?questions?|can['’]t (?:wait|believe|imagine)"
    r"|(?:don['’]t|do not) (?:know|understand|get))\b",
    re.I,
)
# A passing mood, a hope or a promise to the listener, which only particulars make worth keeping.
_PASSING = re.compile(
    rf"(?:now )?(?:I|we)(?:['’]m|['’]re| am| are| was| were| felt| feel|['’]ve been) {_SOFTENERS}"
    rf"(?:feeling|much )?{_SOFTENERS} ?(?:feeling|excited|thrilled|stoked|pumped|proud"
    r"|happy|happier"
    r"|stressed|worried|overwhelmed|hopeful|inspired|determined|ready|eager|accepted|fulfilled)\b"
    r"|(?:hopefully|maybe|perhaps|if (?:we|I need))\b|(?:I think )?I['’]ll\b"
    r"|I (?:felt|can (?:picture|make|see|do)|wanted|could|couldn['’]t|might)\b",
    re.I,
)
# What opens a clause without being its subject: "Last week,", "After college,", "When I cook,".
_OPENER = re.compile(
    r"(?:if|when|whenever|since|because|as|after|before|from|although|though|while|once|until"
    r"|unless|like|just like|especially|even|with|without)\b",
    re.I,
)
_SUBJECTLESS = re.compile(
    r"(?:gonna|gotta|wanna|been|did|got|such|not|so|always|just|never|can['’]t|must|still|kinda)\b"
    r"(?! I\b)",
    re.I,
)
_COURTESY = re.compile(
    r"(?:thanks?|glad|congrat\w+|sorry|good luck|(?:good|great|nice) to|can['’]t wait|hope)\b", re.I
)
_EXHORTATION = re.compile(
    r"^we(?: (?:can|could|should|all|both|gotta|got|might)|['’]ll|['’]ve got)\b|^together\b"
    r"|, we (?:can|should|all)\b|\bwe(?:['’]re| are) all\b|\bhow we should\b",
    re.I,
)
_DECISION = re.compile(
    r"\b(?:decid|agreed|chose|switched|migrat|going with|prefers|requires|uses|allergic"
    r"|must(?! have| be (?:so|such|really)\b))"
)
# Predicates that make a fact even of one word: "I'm vegan", "I love jazz".
_PERSONAL = re.compile(
    rf"\bI {_SOFTENERS}(?:don['’]t |do not |can['’]t |never |no longer |used to )?"
    r"(?:live|work|need an?|prefer|like|love|hate|enjoy|dislike|use|own|have|speak|eat"
    r"|drink|play|study"
    r"|teach|drive|smoke|swim|run|\w{2,}ed|got|had(?! to)|bought|lost|quit|won|went|sold"
    r"|broke|left|met)\b"
    rf"|\b(?:I|[Ww]e)(?:['’]m| am|['’]re both| are both|['’]ve been| have been) {_SOFTENERS}"
    r"(?:an? |from |in |allergic|no longer |(?:learn|do|study|play|tak|us|read)ing |\d|[\w-]+$)"
)
_ABOUT_SPEAKER = re.compile(
    r"^(?!there\b)(?:(?:\S+ ){0,4}|.{1,200}, (?:\w+ )?)(?:I|we|my|our)\b"
    r"|(?:\b(?:is|are|been|was)|['’]s) (?:\w+ly |always |one of )?my\b|\b(?:help\w*|told"
    r"|gave) me\b",
    re.I,
)
_LIFE_EVENT = re.compile(
    r"\b(?:retired|married|divorced|engaged|graduated|resigned|promoted|pregnant|fired|laid off)\b"
)
_DOING = re.compile(
    rf"\b(?:I|[Ww]e)(?:['’](?:m|re|ve|ve been)| am| are| have"
    rf"| have been)? {_SOFTENERS}\w+(?:ed|ing)\b"
)
_STANDING_RULE = re.compile(
    r"(?:always|never|do not|don['’]t|avoid|prefer|use|no longer)\b(?! (?:worry|give up|mind))",
    re.I,
)
# "Stripe processes ...", "The trial lasts ...": a verb that the lexicon lacks.
_IS_FINITE = re.compile(r"(?:The )?\S+ \w+s ")
_HABIT = re.compile(r"I (?:\w+$|(?:gave up|quit|stopped|took up) \w+ing\b)")
# Verbs that open a task for the assistant far more often than a statement.
_ORDERS = word_set("""
    write create generate make build explain describe summarize summarise translate list suggest
    recommend find give show tell help fix add draft rewrite compare calculate check convert
""")
_BARE_DEFINITE = re.compile(r"\bthe [a-z]+(?=$|,| (?:a|and|but|or|so|afterwards|again|today)\b)")
# Words of mood and small talk. A clause needs other words than these to be about anything.
_VAGUE = word_set("""
    thing things stuff something anything everything nothing someone everyone people others lot lots
    bit way ways kind sort time times day days moment moments life world part side place point idea
    ideas good great nice cool awesome amazing wonderful fantastic incredible beautiful lovely fun
    special important big huge little new better best bad tough hard easy real true super pretty
    happy excited exciting stoked pumped thrilled proud ready busy tired fine okay ok sure glad
    inspired inspiring motivated determined positive strong stronger rewarding fulfilling worth feel
    feels feeling feelings felt think thinks thinking thought know knew want wanted need needs try
    trying tried make makes making made get gets getting got go goes going gone gonna went keep
    keeps keeping kept give gives giving gave take takes taking took see seeing saw seen look looks
    looking come comes coming came help helps helping helped mean means meant bring brings brought
    love loves loved loving like liked enjoy enjoyed hope hoping stay staying doing done having let
    put remind reminds reminded reminder show shows find found start started matter matters happen
    happened happening work working worked difference impact joy happiness peace strength support
    motivation inspiration encouragement journey experience experiences dream dreams goal goals
    challenge challenges progress passion heart mind smile blast chance forward back away down
    together ahead far enough whole right wrong next else less pic picture photo shot share wait
    push pushing effort words power energy memories comfort sense purpose wanna gotta use using
    approach example examples code following problem issue issues error question answer suggestions
    advice tips plan steps step correct clear hungry sleepy bored late able today tonight tomorrow
    fan hooked scratch basic setup bummer plenty action actions paying effect self excuse wild crazy
    ride setback setbacks accomplished faced face facing rock future unknown memory treasure
    treasures specific situation talked chat ages interesting explore couple addition recent lately
    responded capture vibe vibes focus unity quit stepping top favorite fav loads funny works
    weekend weekends night adventure fingers crossing fits surge further afterwards weeks month
    months year years guys story folks yesterday week ago check add implement implementation improve
    handle understand understanding plans kinds hurdles obstacles struggles person different
    possible leads news alright grinding moving ups downs random invested bonding total worries
    vanish plunge
    problems somewhere risk upbeat""")


def is_durable(clause: str) -> bool:
    """Whether the clause states something about the speaker's life, people or work."""
    words = words_of(clause)
    if not words or is_reaction(clause) or is_request(clause):
        return False
    if _is_fragment(clause) or (_PASSING.match(clause) and not _has_particulars(clause)):
        return False
    if not _has_verb(words):
        return bool(re.match(r"I [a-z]+ \w", clause)) and substance(clause) > 1
    if _SELF.isdisjoint(words):
        return _is_report(clause, words)
    if is_specific(clause):  # "My name is Ana" and "I turned 30" need no more words.
        return substance(clause) > 0
    if _EXHORTATION.search(clause) or not _ABOUT_SPEAKER.search(clause):
        return False
    if _LIFE_EVENT.search(clause):
        return True
    # Neither "I saved" nor "the tattoo" tells a stranger what it is about.
    topic = _BARE_DEFINITE.sub("", _DOING.sub("I", clause, count=1))
    return substance(topic) > 0 and (bool(_PERSONAL.search(clause)) or substance(clause) > 1)


def is_matter_of_fact(clause: str) -> bool:
    """Whether the clause is a standing rule, a habit, or a plain statement about a named thing."""
    if _STANDING_RULE.match(clause) or _HABIT.match(clause):
        return substance(clause) > 0
    words = words_of(clause)
    if len(words) < 3 or is_request(clause) or _is_fragment(clause) or words[0] in _ORDERS:
        return False
    if _PASSING.match(clause) or _EXHORTATION.search(clause):
        return False
    if words[0] in ("i", "we", "my", "our"):
        return substance(clause) > 0 and not any(map(is_past, words[:3])) and "was" not in words
    has_predicate = _has_verb(words) or bool(re.search(r"\d", clause)) or _IS_FINITE.match(clause)
    is_story = "was" in words and not re.search(r"\d", clause)
    is_rule = not {"must", "should", "needs"}.isdisjoint(words)
    return bool(has_predicate) and substance(clause) + is_rule > 1 and not is_story


def is_reaction(clause: str) -> bool:
    """Whether the clause is addressed to the listener, or only responds to the conversation."""
    if _LISTENER.search(clause) or _EVERYBODY.search(clause) or _COURTESY.match(clause):
        return True
    if verdict := _VERDICT.search(clause):
        # "I went to Rome, which was great" reports first, and judges afterwards.
        is_report = re.match(
            r"(?i)(?:\w+ ){0,3}(?:I|we)\b(?! think| feel)", clause[: verdict.start()]
        )
        if not is_report and not (is_specific(clause) and re.search(r"(?i)\bmy\b", clause)):
            return True
    return bool(_REACTION.match(clause)) and not _DATED.search(clause)


def is_request(clause: str) -> bool:
    """Whether the clause opens as a question or an order does."""
    first, second, *_ = [*words_of(clause[:80]), "", ""]
    if first in AUXILIARIES or first.partition("'")[0] in _ASKING_WORDS:
        return second not in ("been", "an") and not (first == "had" and second == "a")
    return first in VERBS and second in _AFTER_ORDER


def substance(clause: str) -> int:
    """How many of the clause's words carry content."""
    return sum(
        word.partition("'")[0] not in FUNCTION_WORDS
        and word not in FUNCTION_WORDS
        and word not in _VAGUE
        and not is_adverb(word)
        for word in words_of(clause)
    )


def _has_verb(words: list[str]) -> bool:
    """An infinitive does not make a sentence."""
    pairs = pairwise(["", *words])
    return any(before != "to" and (is_verb(word) or "'" in word) for before, word in pairs)


def _is_fragment(clause: str) -> bool:
    """Whether the clause lacks a subject, or is a condition with nothing that it governs."""
    if _SUBJECTLESS.match(clause):
        return not re.search(r", (?:I|we|my)\b", clause)
    if not _OPENER.match(clause):
        return False
    subjects = [word for word in words_of(clause) if word.partition("'")[0] in ("i", "we")]
    _, comma, main = clause.partition(", ")
    if comma:
        return "," not in main and bool(_OPENER.match(main) or re.match(r"\w+ing to\b", main))
    is_subordinate = re.match(r"\w+ (?:\w+ )?(?:I|we)\b", clause)
    return len(subjects) < (2 if is_subordinate else 1)


def _has_particulars(clause: str) -> bool:
    return is_specific(clause) or substance(clause) > 6


def is_specific(clause: str) -> bool:
    return bool(re.search(r"\d|\b\w{3,6}day\b", clause) or find_entities(clause))


def _is_report(clause: str, words: list[str]) -> bool:
    """Whether a clause without "I" gives particulars: "The launch is on 3 May", "Sam is vegan"."""
    has_predicate = any(
        word in AUXILIARIES or is_past(word) or (is_verb(word) and word.endswith("s"))
        for word in takewhile(lambda word: word != "where", words[1:])
    )
    is_particular = is_specific(clause) or _DECISION.search(clause)
    if words[0].endswith("ing") and not re.search(r"\d", clause):  # Whose doing, it does not say.
        return False
    return has_predicate and bool(is_particular) and substance(clause) >= 2
