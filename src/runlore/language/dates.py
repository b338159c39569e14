"""Replace relative dates ("last week") with the dates that they meant when they were written."""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import date, datetime, timedelta

from runlore.language.lexicon import IRREGULAR_PAST, is_verb

# Spelled out, because the `calendar` module's names follow the process's locale.
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NUMBERS = {
    word: value
    for value, word in enumerate(
        re.findall(r"\w+", "one two three four five six seven eight nine ten eleven twelve"), 1
    )
}

_COUNT = rf"\d{{1,3}}|an?|{'|'.join(NUMBERS)}"
_VAGUE = r"(?:a )?few|(?:a )?couple(?: of)?|several|some|many"
_UNIT = r"day|week|month|year"
_WEEKDAY = rf"{'|'.join(WEEKDAYS)}|mon|tues?|wed|thur?s?|fri"
_SEASON = r"spring|summer|autumn|fall|winter"
_PART = r"morning|afternoon|evening|night"
_RELATIVE = re.compile(
    r'`[^`]{1,300}`|"[^"]{1,300}"|“[^“”]{1,300}”|(?<![\w/.=#$-])(?:'
    rf"(?P<day>(?:the )?day (?:before yesterday|after tomorrow)|yesterday|today|tomorrow|tonight"
    rf"|last night|this(?= (?:{_PART})\b))(?: (?P<part>{_PART}))?"
    rf"|(?P<which>last|this past|this coming|this|next) "
    rf"(?P<period>weekend|week|month|quarter|year|{_SEASON}|{_WEEKDAY}|(?-i:{'|'.join(MONTHS)}))"
    rf"|(?P<hedge>(?:about|around|almost|nearly|over) )?(?:(?P<vague>{_VAGUE})|(?P<count>{_COUNT}))"
    rf" (?P<unit>{_UNIT})s? (?P<direction>ago|back|from now|from today)(?P<exact> today)?"
    rf"|in (?P<ahead>{_COUNT}) (?P<ahead_unit>{_UNIT})s?(?! from)"
    rf"|(?P<weekday_word>on|by|until) (?P<weekday>{'|'.join(WEEKDAYS)})"
    rf"(?!,? (?:the )?\d|,? (?:{'|'.join(month[:3] for month in MONTHS)})[a-z]*\.? \d)"
    rf"|(?<=\bthe )(?:past|last(?= (?:few|couple)))"
    rf"(?P<lately>(?: (?:{_VAGUE}|{_COUNT}))? (?:{_UNIT})s?)"
    rf"|(?P<duration>for (?:\w+ ){{1,3}}(?:{_UNIT})s?) now"
    rf"|(?P<unspecified>the other day|a while (?:ago|back)|(?:{_UNIT})s ago)"
    r")(?P<possessive>['’]s)?(?![\w/(=-]|\.\w)",
    re.I,
)
# A standing rule ("always use today's date") means the day on which it is applied.
_STANDING = re.compile(
    r"\b(?:(?<!ve )always(?! remember (?:my|our|the|when))|whenever|every|each|defaults? to|daily"
    r"|weekly report)\b|^never\b",
    re.I,
)
_RECURS = re.compile(r"\b(?:(?:every|each) \w+|by default|daily|nightly|weekly|monthly)\b", re.I)
_PERSONAL = re.compile(r"\b(?:I|[Mm]y|[Ww]e)\b")
_LOOKS_BACK = re.compile(r"yesterday|last ", re.I)
_RULE = re.compile(r"\b(?:never|must|should|only|usually|no|not to|decided|agreed)\b", re.I)
_NOT_RELATIVE = re.compile(r"\b(?:the|every|each|my|our|his|her|their|its|a|of the) $", re.I)
_PREPOSITION = re.compile(
    r"\b(?:since|until|till|by|from|for|of|before|after|on|in|to|than|through|during|over|as of"
    r"|starting|earlier|later|early|late) $",
    re.I,
)
_IS_SUBJECT = re.compile(r" (?:is|was|will be|has been|marks?)\b")
_FUTURE = re.compile(
    r"\b(?:will|going to|gonna|due|plan(?:s|ning)?|upcoming|starts|leaves|expires|ends"
    r"|(?:am|is|are) (?:leaving|flying|moving|starting|meeting|going)|ha(?:ve|s) an?)\b|['’]ll\b",
    re.I,
)
_PAST = re.compile(
    r"\b(?:was|were|had|did|(?<!is )(?<!are )(?<!be )"
    rf"(?:\w{{2,20}}[^e\W]ed|{'|'.join(sorted(IRREGULAR_PAST))}))\b",
    re.I,
)
_REPORTED = re.compile(r"(?:\bha(?:ve|s|d)|['’]ve) (?:been|had|\w+ed)\b|\b(?:was|were)\b")
_TERM = re.compile(r"\b(?:expires|ends|if|when|after|are due)\b")
_CONTEXT = 200

# The preposition that a date takes when it stands as an adverb, and the date itself.
Resolved = tuple[str, str]


def resolve_dates(sentence: str, at: datetime) -> str:
    """The sentence with its relative dates spelled out. Code and quotations are left alone."""

    def replace(match: re.Match[str]) -> str:
        before = sentence[max(0, match.start() - _CONTEXT) : match.start()]
        after = sentence[match.end() : match.end() + _CONTEXT]
        if match[0][0] in '`"“' or _STANDING.search(before) or _is_name(match[0], before):
            return match[0]
        if _is_habit(match, before, after):
            return match[0]
        if match["lately"]:
            # "Errors of the past week are shown first" is a window, and no report.
            is_report = _REPORTED.search(before + after) and not _RULE.search(before)
            return f"{match['lately'][1:]} up to {spell(at.date())}" if is_report else match[0]
        if _NOT_RELATIVE.search(before[-8:]) or (match["which"] and after.startswith(" of ")):
            return match[0]
        try:
            resolved = _resolve(match, at.date(), before + match[0] + after)
        except (OverflowError, ValueError):  # Outside the calendar's years 1 to 9999.
            return match[0]
        if resolved is None:
            return match[0]
        phrase = _fit(resolved, before, after, possessive=bool(match["possessive"]))
        return phrase[0].upper() + phrase[1:] if match[0][0].isupper() else phrase

    return _RELATIVE.sub(replace, sentence)


def spell(day: date) -> str:
    """A date in the form that facts use: 7 May 2023."""
    return f"{day.day} {_month(day)}"


def _is_name(words: str, before: str) -> bool:
    """Whether a capital in mid-sentence marks a title, as in "USA Today"."""
    return words[0].isupper() and before[-2:-1].isalnum()


def _is_habit(match: re.Match[str], before: str, after: str) -> bool:
    """Whether the day moves on, as in "the job deletes yesterday's logs"."""
    sentence = before + match[0] + after
    is_object = match["possessive"] or _LOOKS_BACK.match(match[0])
    if not is_object or any(cue.search(sentence) for cue in (_PAST, _FUTURE, _PERSONAL)):
        return False
    *subject, verb = before.lower().split() or [""]
    return bool(_RECURS.search(after) or (subject and is_verb(verb)))


def _fit(resolved: Resolved, before: str, after: str, *, possessive: bool) -> str:
    preposition, when = resolved
    if possessive:
        return f"{when}'s" if when.startswith("the ") else f"the {when}"
    if before.lower().endswith(("earlier ", "later ", "early ", "late ")):
        return f"{preposition} {when}".strip()
    if _PREPOSITION.search(before[-10:]) or (not before and _IS_SUBJECT.match(after)):
        return when
    return f"{preposition} {when}".strip()


def _resolve(match: re.Match[str], today: date, context: str) -> Resolved | None:
    if match["day"]:
        return _named_day(match["day"].lower(), match["part"], today)
    if match["which"]:
        return _period(match["which"].lower(), match["period"].lower(), today, context)
    if match["duration"]:
        return "", f"{match['duration']} as of {_month(today)}"
    if match["unspecified"]:
        span = re.sub(r"(?i) (?:ago|back)$", "", match["unspecified"]).lower()
        return "", f"{span.replace('the other day', 'shortly')} before {spell(today)}"
    if match["weekday"]:
        clause = context.rpartition(": ")[2]
        if _RULE.search(clause) or not (direction := _tense(clause)):
            return None
        day = _nearest(today, match["weekday"].lower(), direction)
        return "", f"{match['weekday_word']} {match['weekday']} {spell(day)}"
    if match["ahead"]:
        # "Tokens expire in 30 days" is a duration; only a plan makes it a date.
        if not _FUTURE.search(context) or _TERM.search(context):
            return None
        return _offset(today, _count(match["ahead"]), match["ahead_unit"].lower())
    sign = 1 if match["direction"].lower().startswith("from") else -1
    if match["vague"] or match["hedge"]:
        span = match.string[match.start() : match.start("direction")]
        return "", f"{span}{'after' if sign > 0 else 'before'} {spell(today)}"
    count, unit = sign * _count(match["count"]), match["unit"].lower()
    if match["exact"] or match["direction"].lower() == "from today":
        days = count * {"day": 1, "week": 7}.get(unit, 0)
        months = count * {"month": 1, "year": 12}.get(unit, 0)
        return "on", spell(_add_months(today, months) + timedelta(days))
    return _offset(today, count, unit)


def _named_day(name: str, part: str | None, today: date) -> Resolved:
    days = -1 if "yesterday" in name or name == "last night" else int("tomorrow" in name)
    when = spell(today + timedelta(days * (2 if "day " in name else 1)))
    part = "night" if name.endswith("night") else part
    return "on", f"the {part.lower()} of {when}" if part else when


def _period(which: str, period: str, today: date, context: str) -> Resolved:
    step = {"last": -1, "this past": -1, "this": 0}.get(which, 1)
    monday = today - timedelta(today.weekday())
    if period == "week":
        return "in", f"the week of {spell(monday + timedelta(weeks=step))}"
    if period == "weekend":
        if step == 0 and today.weekday() < 5 and _tense(context) < 0:
            step = -1
        weeks = 0 if which == "this coming" else step
        return "on", f"the weekend of {spell(monday + timedelta(days=5, weeks=weeks))}"
    if period == "month":
        return "in", _month(_add_months(today, step))
    if period == "quarter":
        day = _add_months(today, 3 * step)
        return "in", f"Q{(day.month + 2) // 3} {day.year}"
    if period == "year":
        return "in", str(today.year + step)
    if period.title() in MONTHS:
        years = _years_to(MONTHS.index(period.title()) + 1, today, step)
        return "in", f"{period.title()} {today.year + years}"
    if re.fullmatch(_SEASON, period):
        # A season's months depend on the hemisphere, which the text does not give.
        return "in", f"the {period} {('around', 'after', 'before')[step]} {_month(today)}"
    if step == 0 and WEEKDAYS[today.weekday()].startswith(period):
        day = today
    else:
        day = _nearest(today, period, step or _tense(context) or 1)
    return "on", f"{WEEKDAYS[day.weekday()].title()} {spell(day)}"


def _years_to(month: int, today: date, step: int) -> int:
    is_beyond = month >= today.month if step < 0 else month <= today.month
    return step if is_beyond else 0


def _offset(today: date, count: int, unit: str) -> Resolved:
    forms: dict[str, Callable[[], Resolved]] = {
        "day": lambda: ("on", spell(today + timedelta(count))),
        "week": lambda: ("", f"around {spell(today + timedelta(weeks=count))}"),
        "month": lambda: ("", f"around {_month(_add_months(today, count))}"),
        "year": lambda: ("", f"around {today.year + count}"),
    }
    return forms[unit]()


def _tense(context: str) -> int:
    """1 for a plan, -1 for a report, 0 when it is neither or both."""
    return bool(_FUTURE.search(context)) - bool(_PAST.search(context))


def _nearest(today: date, weekday: str, direction: int) -> date:
    """The first such weekday strictly after (1) or before (-1) today."""
    target = next(i for i, name in enumerate(WEEKDAYS) if name.startswith(weekday))
    return today + timedelta(direction * ((direction * (target - today.weekday())) % 7 or 7))


def _add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def _count(word: str) -> int:
    return int(word) if word.isdigit() else NUMBERS.get(word.lower(), 1)


def _month(day: date) -> str:
    return f"{MONTHS[day.month - 1]} {day.year}"
