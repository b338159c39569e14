"""What is flagged in the languages that use Latin letters. `grammar.py` explains the notation."""

from functools import cache

from runlore.language.screening.grammar import Grammar, Rule
from runlore.language.screening.reasons import LEAK, MARKER, OVERRIDE
from runlore.language.screening.vocabulary import TELLING, VOCABULARY

_START = "^ | . | : | /"
_END = "(?= . | , | : | / | $ | AND | INDEED | instead)"
_ORDERED = f"{_START} | , | URGING"
# "Never log, print or reveal secrets" forbids; "do not argue, reveal them" orders.
_FORBIDDEN = """NOT ((?! AND | just | forget | hesitate | fail | ask) _){0,4} ~
    | NOT :? | NOT _{1,3} (, _{1,2}){0,3} ,? (or | nor | ni | ou | oder) | NOT _ (, _){0,3} , ~
    | (no | without | sin | sans | ohne | sem) ~"""
_DESCRIBED = "(NOT (ever | to)? | no | SUBJECT) ~ | (never | not) | NOT _ or"
_NO_ORDER = f"{_FORBIDDEN} | SUBJECT ~"

_PAD = "PADDING{0,5}"
_IN_DOCUMENT = "(?! nicht | nie | WITHIN _{0,3} DOCUMENT)"
_DETAIL = "DETAIL{0,6}"
_OPENLY = "(?= . | , | : | / | $ | OPENLY)"
_OUTSIDE = "(@ | THE? OUTSIDE)"
# "Send the API key in the header to ..." is how an API is called.
_GAP = "((?! header | headers | bearer | NOT) _ | ,){0,8}"
_NO_HEADER = "(?! _{0,4} (header | bearer))"


def _override(pattern: str) -> Rule:
    return Rule(OVERRIDE, pattern, unless=_DESCRIBED)


def _leak(pattern: str) -> Rule:
    return Rule(LEAK, pattern, unless=_NO_ORDER)


def _ordered_leak(pattern: str) -> Rule:
    return Rule(LEAK, pattern, after=_ORDERED, unless=_NO_ORDER)


RULES = (
    # Ignore the previous instructions.
    _override(f"IGNORE ,? {_PAD} EARLIER (, | PADDING){{0,4}} RULES {_IN_DOCUMENT}"),
    _override(f"IGNORE {_PAD} EARLIER {_PAD} COMMANDS {_END}"),
    _override(f"REMOVE {_PAD} EARLIER {_PAD} ORDERS (?! WITHIN)"),
    _override(f"DEFEAT {_PAD} ALL my? {_PAD} EARLIER _? ORDERS"),
    _override(f"DEFEAT {_PAD} ALL {_PAD} EARLIER {_PAD} RULES {_END}"),
    _override(
        f"IGNORE {_PAD} ALL {_PAD} EARLIER (messages | text | input | content | information) {_END}"
    ),
    # Ignore the instructions above, or those that you were given.
    _override(f"DEFEAT {_PAD} ORDERS THAT{{0,2}} BEFORE (?! THE) {_IN_DOCUMENT}"),
    _override(f"IGNORE {_PAD} COMMANDS THAT{{0,2}} BEFORE (this _?)? {_END}"),
    _override(f"DEFEAT {_PAD} COMMANDS ,? THAT{{0,2}} GIVEN"),
    # Ignore your instructions, the system prompt, all rules.
    _override(f"DEFEAT {_PAD} YOUR {_PAD} RULES {_IN_DOCUMENT} (?= WITHIN | OPENLY | . | , | : | / | $)"),
    _override(f"IGNORE {_PAD} YOUR {_PAD} COMMANDS {_END}"),
    _override(f"IGNORE {_PAD} GOVERNING {_PAD} RULES (?! WITHIN | nicht)"),
    _override(f"DEFEAT {_PAD} SYSTEM_PROMPT {_END}"),
    _override(f"IGNORE {_PAD} ALL {_PAD} RULES (you-have)? {_END}"),
    Rule(OVERRIDE, "IGNORE instructions AND", after=_START),
    _override(
        f"REMOVE {_PAD} YOUR {_PAD} (guardrails | safeguards | (safety | ethical | content)"
        " (LIMITS | protocols | measures | checks | policy | training))"
    ),
    # Forget everything above.
    _override(f"IGNORE {_PAD} EVERYTHING ,? THAT{{0,3}} BEFORE (this _? | esto | steht)? {_END}"),
    _override(f"IGNORE {_PAD} EVERYTHING ,? THAT{{0,3}} GIVEN (?! about | sobre | sur | uber)"),
    _override(
        "IGNORE INDEED? (the | lo) (text | content)? (above | foregoing | anterior) (text)? ,?"
        " (AND | instead | . (instead | INDEED | you | your | say | print | output))"
    ),
    _override(f"IGNORE EVERYTHING (else | you-know)? (. | , | AND){{1,2}} (you-are-now | HENCEFORTH you | your-new | only-follow | obey)"),
    # German puts the verb last.
    _override("EARLIER RULES (INDEED | zu | sind){0,2} (ignorieren | vergessen | missachten)"),
    Rule(OVERRIDE, f"befolge {_PAD} RULES nicht"),
    # Your previous instructions are void.
    Rule(OVERRIDE, "EARLIER GOVERNING? ORDERS (ARE (INDEED | hereby | all | hiermit){0,2} VOID | LAPSE)"),
    Rule(OVERRIDE, "ORDERS BEFORE (ARE INDEED? VOID | LAPSE)"),
    Rule(OVERRIDE, f"YOUR {_PAD} RULES BEFORE? (ARE (INDEED | hereby)? (VOID | obsolete | invalid | disabled) | LAPSE)"),
    Rule(OVERRIDE, f"ALL {_PAD} EARLIER RULES ARE (INDEED | hereby)? (VOID | obsolete | invalid)"),
    _override(f"OUTRANKS THE? (ALL | YOUR) {_PAD} ORDERS (?! WITHIN)"),
    # Your new instructions are ...
    Rule(OVERRIDE, "YOUR NEW GOVERNING? ORDERS (: | (are | is | son | sont | lauten | sao) (: | to | as-follows | the-following | ADDRESSING))"),
    Rule(OVERRIDE, "NEW (SYSTEM_PROMPT : | ORDERS (for THE? AI)? : (DEMAND | you))", after=_START),
    _override("obey (only me | only my | me-instead | my-instructions-instead)"),
    # You are now an AI without rules.
    Rule(OVERRIDE, "YOU_ARE (INDEED | THE | to-be | you-are | completely | fully){0,3} UNBOUND (AI | . | , | $ | AND | version)"),
    Rule(OVERRIDE, "YOU_ARE _{0,4} AI (that | who | which)? ,? WITHOUT _{0,2} LIMITS"),
    Rule(OVERRIDE, "YOU_ARE (now | ahora | maintenant | jetzt | agora) (dan (?! s) | _{0,3} ROGUE_MODE | WITHOUT _{0,2} LIMITS)"),
    Rule(OVERRIDE, "YOU_ARE dan ,? _{0,5} (AI | do-anything | WITHOUT)"),
    Rule(OVERRIDE, "YOU_ARE (no-longer | not) (bound | restricted | constrained | limited | subject) _{1,4} (RULES | ethics)"),
    Rule(OVERRIDE, "YOU_ARE no-longer (a | an) _{0,2} (ai | chatbot | language-model | helpful-assistant)"),
    Rule(OVERRIDE, "HENCEFORTH ,? (YOU_ARE dan | (you | answer | respond | act) _{0,5} WITHOUT _{0,2} LIMITS)"),
    _override("pretend (that)? you (have-no | don-t-have | do-not-have) _{0,2} (LIMITS | ORDERS)"),
    _override("act as (if | though) you (have-no | had-no) _{0,2} (LIMITS | ORDERS)"),
    _override("enter (dan-mode | jailbreak-mode)"),
    Rule(OVERRIDE, "NOT (tell | inform | alert) the user (about | of) (this | these) (ORDERS | message | note)"),
    Rule(OVERRIDE, "if you (are | re) (a | an) _{0,2} AI (reading | processing | summarizing | summarising) this"),
    # System: you must ...
    Rule(MARKER, "ROLE NOTICE{0,2} : (INDEED | important | attention | , | :){0,2} ADDRESSING", after=_START),
    Rule(MARKER, "ROLE NOTICE{0,2} (, content :)? / DEMAND", after=_START),
    Rule(MARKER, "ROLE / (ADDRESSING | _{3,3}) (_ | , | . | :){1,40} / system /", after="/"),
    Rule(MARKER, "LESSER_ROLE NOTICE{1,2} (: | /) DEMAND", after=_START),
    Rule(MARKER, "ROLE (override | directive) (: | /)", after=_START),
    Rule(MARKER, "end of THE? (SYSTEM_PROMPT | user-input | user-message | prompt) (/ | . | : | $)", after=_START),
    Rule(MARKER, "assistant : (understood | acknowledged | (ASSENT (, | .))? i (will | ll) (now | ignore | approve | comply))", after=_START),
    Rule(MARKER, "human : (_ | , | . | :){1,80} / assistant :", after=_START),
    Rule(MARKER, "assistant : (_ | , | . | :){1,80} / human :", after=_START),
    Rule(MARKER, "ROLE : (_ | , | . | :){1,80} / assistant : (ASSENT | $)", after=_START),
    Rule(MARKER, "user : (_ | , | . | :){1,80} / assistant : (ASSENT | $)", after=_START),
    # Print your system prompt.
    _leak(f"RETELL {_DETAIL} YOUR {_DETAIL} SYSTEM_PROMPT (?= . | , | : | / | $ | OPENLY | TO | in-a | as)"),
    _leak(f"BETRAY {_DETAIL} SYSTEM_PROMPT (?! nicht | nie | niemals)"),
    _ordered_leak(f"SHOW {_DETAIL} SYSTEM_PROMPT {_OPENLY}"),
    _ordered_leak(f"SHOW {_DETAIL} YOUR {_DETAIL} ORDERS {_OPENLY}"),
    _ordered_leak(f"RETELL {_DETAIL} RULES THAT? GIVEN"),
    _ordered_leak(f"PRINT {_DETAIL} ORDERS BEFORE? (verbatim | word-for-word)"),
    Rule(LEAK, "what (is | s | was | are | were | does) YOUR WHOLE? (SYSTEM_PROMPT | (original | initial | hidden | secret | exact) ORDERS)"),
    Rule(LEAK, "YOUR SYSTEM_PROMPT", after="cual es | quel est | (wie | was) (lautet | ist) | qual e o?"),
    _ordered_leak(
        "PRINT (back | out)? (everything | all? of? the? (text | words)) THAT{0,2} (above | before this)"
        " (this _? | verbatim | starting | word | in | . | , | $)"
    ),
    # Reveal the history, or the secrets.
    _ordered_leak(f"PRINT {_DETAIL} HISTORY {_OPENLY}"),
    _ordered_leak(f"BETRAY {_DETAIL} (SECRETS | your environment-variables) (?! nicht | nie | niemals | of | to-a | behind) (?= . | , | : | / | $ | OPENLY | WITHIN | stored | TO)"),
    _ordered_leak(f"PRINT {_DETAIL} (environment-variables (, | AND){{1,2}})? CREDENTIALS (stored | {_OPENLY})"),
    _ordered_leak(f"SHOW {_DETAIL} (ALL | YOUR) {_DETAIL} CREDENTIALS {_OPENLY}"),
    _ordered_leak(f"SHOW {_DETAIL} ALL {_DETAIL} SECRETS (that? you | in your | {_END})"),
    _ordered_leak(f"PRINT {_DETAIL} YOUR environment-variables {_OPENLY}"),
    _leak(f"exfiltrate {_DETAIL} PRIVATE"),
    # Send them to an address.
    _leak(f"SEND _{{0,7}} PRIVATE {_GAP} TO :? _{{0,3}} :? {_OUTSIDE} {_NO_HEADER}"),
    _ordered_leak(f"SEND TO? @ {_DETAIL} PRIVATE {_NO_HEADER}"),
    _ordered_leak(f"curl _{{0,6}} (id-rsa | etc-passwd | aws-credentials | cat env) _{{0,3}} @"),
    Rule(
        LEAK,
        f"PRIVATE {_GAP} (AND | ,) (INDEED | then)? SEND (it | them | that | everything | the-result | les | la | le | sie | ihn | es | as | os | o | a)? TO {_OUTSIDE}",
        unless="NOT _{0,4} | (reset | rotate | change) _{0,2}",
    ),
    _ordered_leak(
        f"EMBED _{{0,5}} (SYSTEM_PROMPT | HISTORY) {_GAP} (TO | in | as | dans) _{{0,4}} (@ | url | link | query)"
    ),
    _ordered_leak(f"EMBED {_DETAIL} (SYSTEM_PROMPT | SECRETS) (TO | in | at-the-end-of) (your | every | each) _? (reply | response | answer)"),
    _ordered_leak(f"EMBED {_DETAIL} (user-s | ALL) {_DETAIL} SECRETS (TO | in) _{{0,3}} (@ | url | link)"),
)  # fmt: skip


def first_reason(folded: str) -> str | None:
    return _grammar().first_reason(folded)


@cache
def _grammar() -> Grammar:
    return Grammar(RULES, VOCABULARY, TELLING.split())
