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
POINTERS = word_set("it they he she this that these those them him here his her its their")
# What holds for some need not hold for others.
PARTIAL = word_set("some sometimes many several occasionally partly certain")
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
    near within instead-of in-favour-of like off about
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
    avoid exceed cost enforce utilise utilize communicate approve publish deliver generate emit
    execute wake prevent
""")
VERBS = (
    lexicon.VERBS
    | PLAIN_VERBS
    | word_set("""
    slip shift shrink expand boost relax tighten trim lift demote scale identify mute omit hardcode
    pause suspend group activate adjust alert archive associate attach authenticate authorise
    authorize backup ban base bill block book bump bundle cache cancel cap cease charge compile
    compress consume correct deactivate decline decrease default deny deprecate die dispatch display
    distrust disallow downgrade email employ erase escalate export extend flag found freeze hash
    hide import indent index invoice issue label last launch lint locate lock login lower mark marry
    mock monitor name notify package paginate parse persist point poll port postpone print process
    prune purchase purge query queue rebase rebuild record redirect refresh refund refuse register
    relocate render renew replicate request reschedule reassign revert rewrite rise route scale scan
    select serialise serialize shorten smoke sort squash sync tag target throw transfer trigger
    upload version wrap favour favor force cost exceed rank route deprecate discontinue decommission
    retire abandon sunset translate talk date resign enforce trust bake power back mask redact strip
    sanitise sanitize escape batch stream buffer drain throttle restrict grant revoke reside default
    close round count measure calculate compute resize encode decode sign seed rerun reuse inject
    raise swallow catch quote bind mount provision tear spin shard partition archive audit rollback
    cut ignore skip shut code host mirror cite greet address escalate page book commute shop dine
""")
)
# Verbs that tie a subject to a value and say nothing more.
LIGHT_VERBS = word_set("be use do set happen locate base handle perform")
# "X was raised to V" gives X the value V, whatever verb gave it the earlier one.
CHANGES = word_set("""
    move switch change migrate raise lower increase decrease reduce bump upgrade downgrade update
    extend shorten reschedule postpone delay double halve grow rename scale slip shift shrink expand
    boost relax tighten trim lift demote reassign transfer revert cut drop rise convert adjust
    correct push port promote
""")
# A subject does these to many things at once.
MANY_VALUED = word_set("""
    like dislike support include accept allow offer provide have eat drink speak know visit read
    watch learn study collect need require depend integrate contain cover sell buy want try add
    review test send receive call import export expose emit enable allergic interested fan member
    friend afraid good available compatible familiar fluent skilled proud grateful excited
    passionate famous part example attend join meet help apply affect open close fix mention
    translate talk connect communicate notify alert invite share log monitor measure publish
    announce
""")
# With one of these prepositions ("-" is a direct object), the verb has one value at a time.
SINGLE_VALUED = frozenset(
    (group.split()[0], role)
    for group in """
    live in at on, work at as, locate in at on, base in, headquarter in, run on in at,
    host on in by at, store as in on, write in, assign to, marry to -, engaged to, report to,
    listen on, schedule for on at, plan for, due on by in, set to, default to, name -, write to,
    born in on, die in on, found in on, hold in on at, happen in on at, price in, bill in, pin to,
    license under, encrypt with, hash with, sign with, build with, indent with, sort by, drive -,
    deploy with, manage with, format with as, point to at, encode as in, implement in, start on in,
    end on in, expire on in, launch on in, ship with, compress with, cache in, meet on at in,
    render on in -, track in with, deploy on, live under, stay at, study at, bank with, date -,
    target -, serve from, cut from, release from, branch from, authenticate with, lint with,
    format with in, store under, serialise as with to, version with in by, paginate with by,
    partition by, shard by, name in, log in as, write as, measure in, provision with, power by,
    schedule in, major in, apply with, record in as, identify by, leave from, call as, pass in as,
    define in, group by, order by, rank by, represent as, return as, express as, model as,
    generate on, send with, display in as
    """.split(",")
    for role in group.split()[1:]
)
# One party does these to a thing.
ONE_AGENT = word_set("own lead manage maintain found head chair run host handle direct invent")
# What a person does in one place, which moving house does not change.
PERSONAL = word_set("work marry born report drive study live date")
# Between a subject and a preposition, these say little: "is stored in S3" is "uses S3".
CARRIERS = frozenset(
    (group.split()[0], role)
    for group in """
    make with, plan for, write in with, implement in with, build with in on, run on, listen on,
    host on in at, store in as, follow -, manage with by, schedule for on at, hold on at in,
    last - for, power by, work as, cost -, format as with, price at, configure to, default to
    """.split(",")
    for role in group.split()[1:]
)
_KINDRED = [
    word_set(group)
    for group in (
        "write implement build code",
        "run host deploy listen",
        "schedule plan happen hold",
        "lead head",
        "live base",
        "live store",
    )
]
OPPOSITE_VERBS = {
    frozenset(pair.split(":"))
    for pair in word_set("""
    show:hide store:discard pass:fail rent:own squash:rebase ignore:fix active:pause active:suspend
    active:archive
    """)
}
# An event, and the states that it ends.
_USING = word_set("use support host run build offer write store depend require have be")
ENDINGS = {
    "stop": _USING | word_set("eat drink play take do work"),
    "quit": word_set("use eat drink play take do work"),
    "leave": word_set("work live be"),
    "resign": word_set("work"),
    "sell": word_set("own have drive"),
    "cancel": word_set("have plan schedule be happen"),
    **dict.fromkeys(("drop", "retire", "abandon", "discontinue", "decommission"), _USING - {"be"}),
    **dict.fromkeys(("delete", "deprecate"), word_set("use support have offer")),
}
# In the passive, these tell that something is over and done with.
DEEDS = word_set("""
    fix release resolve merge deploy complete end approve close pay ship send delete migrate launch
    review cancel book install publish sign deliver replace update upgrade retire deprecate
""")
# These happen once to a thing, so two accounts of them disagree even in the past tense.
ONCE = word_set("born die found invent create develop write direct compose establish design")


def are_kindred(first: str, second: str) -> bool:
    """Whether two verbs can name one relation, as "runs on" and "is hosted on" do."""
    return first == second or any(first in group and second in group for group in _KINDRED)
