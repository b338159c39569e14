"""Word lists: the many ways of writing one thing."""

from runlore.language.lexicon import word_set


def _by_first(groups: str) -> dict[str, str]:
    """Map each word of the comma-separated groups to its group's first word."""
    return {word: group.split()[0] for group in groups.split(",") for word in group.split()}


IRREGULAR = _by_first("""
    be am is are was were been being, have has had having, do does did done doing, go goes went
    gone, eat ate eaten, become became, begin began begun, break broke broken, bring brought, build
    built, buy bought, choose chose chosen, come came, drink drank, drive drove driven, fly flew,
    forbid forbade forbidden, freeze froze frozen, get got gotten, give gave given, grow grew grown,
    hide hid hidden, hold held, keep kept, know knew known, lead led, leave left, lose lost, make
    made, meet met, pay paid, run ran, rebuild rebuilt, rewrite rewrote rewritten, ride rode, rise
    rose risen, say said, see saw seen, sell sold, send sent, show shown, speak spoke spoken, spend
    spent, take took taken, teach taught, tell told, think thought, throw threw thrown, wake woke,
    wear wore worn, win won, write wrote written, child children, person people, index indices,
    die dying, status statuses, fall fell
""")
SYNONYMS = _by_first("""
    use utilise utilize employs leverage, require need mandatory compulsory obligatory necessary,
    allow permit permissible, forbid prohibit ban disallow,
    store save persist keep retain retention, get receive obtain, stay remain, move relocate,
    prefer favour favor, plaintext plain-text, sequential sequentially serially,
    concurrent concurrently, car automobile, centralised centralized, decentralised decentralized,
    organisation organization org, doctor physician, bug defect, info information,
    admin administrator, spec specification, library lib, message msg, temporary temporarily,
    permanent permanently, version versioning, log logging, cache caching, test testing,
    monitor monitoring, lead leader, notify inform, weekday workday, utf-8 utf8, small little,
    delete remove erase purge, start begin, end finish, buy purchase, like enjoy love adore,
    dislike hate detest loathe, live reside, max maximum limit cap, min minimum, favourite favorite,
    colour color, behaviour behavior, licence license, centre center, grey gray, catalogue catalog,
    database db, repository repo, configuration config configure, production prod, development dev,
    documentation doc document, application app, environment env, directory folder dir,
    postgresql postgres, kubernetes k8s, javascript js, typescript ts, mongodb mongo,
    node nodejs node.js, go golang, indent indentation, deploy deployment, encrypt encryption,
    validate validation, authenticate authentication auth,
    authorise authorize authorisation authorization, approve approval, migrate migration,
    rotate rotation, expire expiry expiration, install installation, communicate communication,
    compress compression, manage management, pay payment, deliver delivery, cancel cancellation,
    paginate pagination, serialise serialize serialisation serialization, lint linter,
    format formatter, own owner, prefer preference preferred, allergic allergy, child kid,
    mother mum mom, father dad, film movie, flat apartment, bike bicycle, motorbike motorcycle,
    holiday vacation, large big, fast quick, employee staff, phone telephone, email e-mail,
    happen occur, run execute, include contain, reject refuse decline, reply respond, send dispatch,
    show display, check verify, choose pick select, call named, approximately roughly,
    usually normally typically generally, often frequently, automatic automatically,
    manual manually, remote remotely, direct directly, local locally, synchronous synchronously,
    asynchronous asynchronously async, public publicly, afraid scared, only solely exclusively,
    dependency dep, identifier id, parameter param, variable var, frontend front-end,
    backend back-end, standup stand-up, end-to-end e2e, oncall on-call, timeout time-out
""")
# Written as several words, read as the words on the right.
PHRASES = {
    tuple(written.split()): read.split()
    for read, ways in {
        "not anymore": "no longer",
        "anymore": "any more, any longer",
        "instead-of": "instead of, rather than, in place of, as opposed to",
        "in-favour-of": "in favour of, in favor of",
        "transferred": "handed over, handed off",
        "open-source": "open source",
        "proprietary": "closed source",
        "sleep": "go to bed, go to sleep",
        "sleeps": "goes to bed, goes to sleep",
        "title-case": "title case",
        "sentence-case": "sentence case",
        "camelcase": "camel case",
        "snake_case": "snake case",
        "manually": "by hand",
        "used": "in use",
        "now is the": "has taken over as, took over as, has been appointed, was appointed",
        "now owns": "has taken over, took over",
        "now work at": "started a new job at, started a job at, got a job at, got a new job at,"
        " took a job at, started working at, started working for",
        "max": "at most, no more than, not more than, up to, a maximum of, no longer than",
        "min": "at least, no less than, no fewer than, a minimum of, or more",
        "over": "more than, greater than, longer than, larger than",
        "under": "less than, fewer than, shorter than, smaller than",
        "must": "have to, has to, need to, needs to, ought to, is required to, are required to,"
        " is supposed to, are supposed to, are expected to, is expected to, is to be, are to be",
        "needn't": "do not have to, does not have to, do not need to, does not need to, need not,"
        " are not required to, is not required to",
        "can": "is allowed to, are allowed to, is able to, are able to, am able to,"
        " is permitted to, are permitted to, it is fine to, it is ok to, it is okay to,"
        " it is allowed to, it is acceptable to, feel free to",
        "can not": "is unable to, are unable to, am unable to",
        "must not": "it is forbidden to, it is not allowed to, is not allowed to,"
        " are not allowed to, is not permitted to,"
        " are not permitted to, are forbidden to, is forbidden to, under no circumstances",
        "require": "must have, should have",
        "not": "no one",
        "": "years old, year old, years of age",
        "plaintext": "plain text, clear text",
        "expire after": "are valid for",
        "expires after": "is valid for",
        "stopped using": "moved off, moved away from, migrated off, migrated away from,"
        " switched away from, got rid of",
        "retired": "phased out, shut down, sunset",
        "cancelled": "called off",
        "gcs": "google cloud storage",
        "gcp": "google cloud platform, google cloud",
        "aws": "amazon web services",
        "vscode": "vs code, visual studio code",
        "end-to-end": "end to end",
        "remotely": "from home",
        "partly": "not always, not all, not every, not necessarily, not only, not just",
        "timeout": "time out",
        "timeouts": "times out",
        "backup": "back up, backed up",
        "login": "log in, sign in",
        "timezone": "time zone",
        "frontend": "front end",
        "backend": "back end",
        "oncall": "on call",
        "pr": "pull request, pull requests, prs, merge request, merge requests",
        "ci": "continuous integration",
        "2fa": "two factor authentication, two factor auth",
        "happen": "take place",
        "happens": "takes place",
        "enable": "turn on, switch on",
        "disable": "turn off, switch off",
        "enabled": "turned on, switched on",
        "disabled": "turned off, switched off",
        "stopped": "gave up, given up",
        "use": "agreed on using, decided on using, make use of,"
        "  rely on, go with, stick with, stick to, standardise on, standardize on",
        "uses": "makes use of, relies on, went with, opted for, settled on, decided on,"
        " standardised on, standardized on, is powered by, is backed by",
        "owns": "is responsible for, is in charge of",
        "own": "are responsible for, are in charge of, am responsible for, am in charge of",
        "likes": "is a fan of, is fond of, is a big fan of",
        "like": "am a fan of, am fond of, am a big fan of",
        "dislike": "can not stand",
        "have": "have got",
        "has": "has got",
        "works at": "works for, is employed at, is employed by, has a job at",
        "work at": "work for, am employed at, am employed by, have a job at",
        "working at": "working for",
        "live in": "am based in",
        "increased to": "went up to, gone up to, jumped to",
        "decreased to": "went down to, gone down to, fell to, fallen to",
        "was moved": "got moved, got pushed, got pushed back",
        "supports": "has support for",
        "using": "going with, sticking with",
        "is used": "is what we use",
        "moved": "pushed back, pushed out, brought forward, moved up, moved back, moved over",
        "because": "due to, so that, owing to",
        "before": "prior to, ahead of",
        "to": "in order to",
        "if": "as long as, provided that, in case",
        "and": "as well as",
        "default": "by default",
        "now": "from now on, going forward, these days, as of now, as of today, right now,"
        " at the moment, starting today, effective immediately",
        "always": "at all times, make sure to, be sure to, remember to, make sure that,"
        " make sure, ensure that, do not forget to, it is important to",
        "actually": "in fact, scratch that, my mistake",
        "free": "free of charge",
    }.items()
    for written in ways.split(",")
}
CLITICS = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
CONTRACTIONS = {
    "can't": ["can", "not"],
    "cannot": ["can", "not"],
    "won't": ["will", "not"],
    "shan't": ["shall", "not"],
    "dont": ["do", "not"],
    "doesnt": ["does", "not"],
    "let's": ["we"],
    "two-factor": ["two", "factor"],
    "hard-code": ["hardcode"],
    "hard-coded": ["hardcoded"],
    "closed-source": ["proprietary"],
    "&": ["and"],
    "=": ["is"],
}
FIRST_PERSON = word_set("i me my mine myself")
# Words that add nothing to what is claimed.
FILLERS = word_set("""
    always really just please still currently presently definitely very all every each any both
    ever simply basically strictly absolutely recently finally officially already current its their
    his her our your 's we us you there that which who ok okay yes then itself
""")
# Labels before a colon that name no topic.
LABELS = word_set("""
    decision note rule policy convention reminder fyi fact preference constraint important
    guideline agreed decided approved standard
""")
CORRECTIONS = word_set("correction update updated actually edit sorry")
INTERJECTIONS = word_set("no yes yeah sure well oh ok okay btw anyway alright so hey")
# The word on the left denies the word on the right.
DENIALS = dict(
    pair.split(":")
    for pair in word_set("""
    disable:enable deactivate:activate dislike:like optional:require exclude:include reject:accept
    deny:allow block:allow inactive:active invalid:valid immutable:mutable insecure:secure
    incompatible:compatible ineligible:eligible irreversible:reversible impossible:possible
    incorrect:correct incomplete:complete disagree:agree distrust:trust lack:have illegal:legal
    unavailable:available unsafe:safe unstable:stable unhealthy:healthy unlimit:max unpaid:pay
    unuse:use unemploy:employ unhappy:happy unnecessary:require unreliable:reliable omit:use
    unacceptable:acceptable
""")
)
