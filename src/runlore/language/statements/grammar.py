"""Word lists: the words that give a sentence its shape, and the kinds of verb."""

from runlore.language import lexicon
from runlore.language.lexicon import word_set

ARTICLES = word_set("a an the")
COPULAS = word_set("am is are was were be been being")
OBLIGATIONS = word_set("must should shall")
MODALS = OBLIGATIONS | word_set("can may will needn't")
AUXILIARIES = COPULAS | MODALS | word_set("do does did have has had")
NEGATIONS = word_set("not never no nobody none neither")
PERSONS = word_set("we you they he she it")
# What these stand for is outside the sentence.
POINTERS = word_set("it they he she this these those them him here")
CONDITIONS = word_set("if when whenever unless while once except")
REASONS = word_set("because so")
RELATIVES = word_set("that which who where whose")
CHANGE_MARKS = word_set("now anymore instead nowadays henceforth actually")
ADDITIONS = word_set("also too additionally another")
HEDGES = word_set("""
    might maybe perhaps probably possibly could would suppose imagine whether considering thinking
    hope hoping hopes wish wishes planning propose proposed proposes suggest suggested suggests said
    says think thinks thought wonder wondering someday evaluating gonna claims claimed
""")
# Before "to", these make a sentence a plan.
INTENTIONS = word_set("plan want intend aim expect try going about")
# Before "to" or "that", these only introduce what was decided.
DECISIONS = word_set("decided agreed chose chosen opted resolved")
STOPS = word_set("stop quit cease avoid")

# Exchanging one of these prepositions for another changes the meaning.
STRICT_ROLES = word_set("""
    from before after until since without over under than between against behind outside during
    near within instead-of like off about
""")
PREPOSITIONS = STRICT_ROLES | word_set("""
    in on at for with by to of as via through using into onto across inside above below upon per
""")
SAME_ROLE = {
    "via": "with",
    "through": "with",
    "using": "with",
    "into": "to",
    "onto": "to",
    "inside": "in",
    "above": "over",
    "below": "under",
    "upon": "on",
    "when": "if",
    "whenever": "if",
    "so": "because",
}

# Verbs that are seldom nouns.
PLAIN_VERBS = word_set("""
    use require need allow forbid prohibit permit expire listen live reside prefer include contain
    exclude accept reject enable disable happen occur belong depend own eat speak enjoy hate dislike
    retain keep send receive provide serve manage maintain write take get go weigh begin teach wear
    operate expose encrypt validate arrive meet earn pay apply become follow lack timeout detest
    avoid utilise utilize communicate approve publish deliver generate emit execute wake prevent
""")
VERBS = (
    lexicon.VERBS
    | PLAIN_VERBS
    | word_set("""
    activate adjust alert archive associate attach authenticate authorise authorize backup ban base
    bill block book bump bundle cache cancel cap cease charge compile compress consume correct
    deactivate decline decrease default deny deprecate die dispatch display distrust disallow
    downgrade email employ erase escalate export extend flag found freeze hash hide import indent
    index invoice issue label last launch lint locate lock login lower mark marry mock monitor name
    notify package paginate parse persist point poll port postpone print process prune purchase
    purge query queue rebase rebuild record redirect refresh refund refuse register relocate render
    renew replicate request reschedule reassign revert rewrite rise route scale scan select
    serialise serialize shorten smoke sort squash sync tag target throw transfer trigger upload
    version wrap
""")
)
# Verbs that tie a subject to a value and say nothing more.
LIGHT_VERBS = word_set("be use do set happen locate base handle perform")
# "X was raised to V" gives X the value V, whatever verb gave it the earlier one.
CHANGES = word_set("""
    move switch change migrate raise lower increase decrease reduce bump upgrade downgrade update
    extend shorten reschedule postpone relocate rename reassign transfer revert cut drop rise
    convert adjust correct push port promote
""")
# A subject does these to many things at once.
MANY_VALUED = word_set("""
    like dislike support include accept allow offer provide have eat drink speak know visit read
    watch learn study collect need require depend integrate contain cover sell buy want try add
    review test send receive call import export expose emit enable allergic interested fan member
    friend afraid good available compatible familiar fluent skilled proud grateful excited
    passionate famous part example attend join meet help apply affect open close fix mention
""")
# With one of these prepositions ("-" is a direct object), the verb has one value at a time.
SINGLE_VALUED = frozenset(
    (group.split()[0], role)
    for group in """
    live in at on, work at as, locate in at on, base in, headquartered in, run on in at, host on in
    by at, store as in on, write in, assign to, marry to -, engaged to, report to, listen on,
    schedule for on at, plan for, due on by in, set to, default to, call -, name -, belong to,
    born in on, die in on, found in on, hold in on at, happen in on at, price in, bill in, pin to,
    license under, encrypt with, hash with, sign with, build with, indent with, sort by, drive -,
    deploy with, manage with, format with as, point to at, encode as in, implement in, start on in,
    end on in, expire on in, launch on in, ship with, compress with, cache in, meet on at
    """.split(",")
    for role in group.split()[1:]
)
# One party does these to a thing.
ONE_AGENT = word_set("own lead manage maintain found head chair run host handle direct invent")
# These happen once to a thing, so two accounts of them disagree even in the past tense.
ONCE = word_set("born die found invent create develop write direct compose establish design")
