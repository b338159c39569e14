"""Whether a text holds a secret or personal data, rather than merely talking about them."""

import re
from collections.abc import Callable

# Full-width signs, odd spaces and dashes, and invisible characters.
_PLAIN = (
    {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)}
    | dict.fromkeys(map(ord, "\xa0\u2009\u202f\u3000"), " ")
    | dict.fromkeys(map(ord, "‐‑‒–"), "-")
    | dict.fromkeys(map(ord, "\xad\u200b\u200c\u200d\u2060\ufeff"), "")
)
# Every pattern starts at a word's edge and every repeat is bounded, so the cost stays linear.
_KNOWN_SECRET = re.compile(
    r"""
    -----BEGIN\ [A-Z ]{0,30}PRIVATE\ KEY
    | hooks\.slack\.com/services/T\w{5} | discord(?:app)?\.com/api/webhooks/\d{10}
    | (?<![\w-]) (?:
        (?:AKIA|ASIA)[0-9A-Z]{16}
      | (?:gh[pousr]|github_pat|hf|npm|shp(?:at|ss)|dop_v1|gsk)_[A-Za-z0-9]{20}
      | (?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{8}
      | (?:sk|glpat|pypi|xox[abeprs]|xapp)-(?=[\w-]{0,60}[A-Z0-9])[\w-]{12}
      | AIza[\w-]{30} | ya29\.[\w-]{20} | SG\.[\w-]{16,64}\.[\w-]{16}
      | eyJ[\w-]{8,500}\.eyJ[\w-]{5}
    )
    """,
    re.VERBOSE,
)
_CREDENTIAL_IN_URL = re.compile(r"://[^\s/:@]{0,64}:([^\s/@]{1,128})@[\w\[]")
_NAMED_VALUE = re.compile(
    r"""
    (?: (?P<password>pass(?:word|wd|phrase|code|wort)|pwd|(?<![a-z])pass(?=\s?[=:])|\bpin\b
                     |(?:access|door|alarm|recovery)\ code
                     |contraseña|mot\ de\ passe|kennwort|senha|密码)
      | secret|token|credentials?|(?<![a-z])key|(?:api|access|account|secret|private)key|密钥 )
    (?:\s(?:for|of|on)(?:\s[\w.-]{1,30}){1,4}?(?=\s(?:is|was)\s|\s?[:=]))? ["'`*]{0,2}
    (?P<link>\s{0,3}(?:=>|[:=]=?|是)\s{0,3} | \s(?:is|was|es|est|ist|é|to|as)(?:\snow)?:?\s | \s)
    (?=(?P<quote>["'`“]?)(?P<value>[^\s"'`”]{4,200}))
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST_DESCRIPTION = 15
# "Use hunter2 as the password", "the login is admin/hunter2", "curl -u admin:hunter2".
_VALUE_THEN_NAME = re.compile(
    r"(?<!\S)(\S{6,200}+) as (?:the|our|its|your) (?:\w{1,20} ){0,2}"
    r"(?:password|passphrase|api key|secret|token)(?=[.,;]|$| (?:for|in|on|when)\b)",
    re.IGNORECASE,
)
_LOGIN = re.compile(
    r"(?:\b(?:login|credentials)(?: is| are|:)| -u| --user"
    r"|\b(?:log|sign)(?:s|ging|ing)? ?in\b[^\n]{0,40}? (?:with|as|using))"
    r" [\w.-]{1,40} ?[/:] ?(\S{4,200})",
    re.IGNORECASE,
)
_AUTHORIZATION = re.compile(r"\b(?:Bearer|Basic) ([\w.~+/=-]{12,200})")
_LONG_TOKEN = re.compile(r"(?<![\w+/.:-])[A-Za-z0-9_+]{32,200}(?![\w/-])")
_PLACEHOLDER = re.compile(
    r"^(?:[$<{%\[(/~]|\.{1,3}/|\*+$|x+$|\.+$|(?:your|my)[_-]|\w+://|arn:)|\w[(\[]|\.\.\.$"
    r"|^(?:os|env|process|settings|config|secrets|self|vars?)\."
    r"|^(?:pass(?:word)?|secret|token|true|false|null|none|string|required|optional|redacted)$",
    re.IGNORECASE,
)
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
_TECHNICAL = re.compile(
    r"(?:argon|sha|md|aes|rsa|[hre]s|ed|pbkdf|base|utf|oauth|x|v|uuid|u?int|p|tls|fido)"
    r"[-v]?\d[\w.-]{0,9}|\d+[-+]?(?:[a-z]{1,3}|bits?|bytes?|char\w*|digits?|days?|hours?)"
    r"|1password|\d+(?:[.-]\d+)+|(?:[a-z]+[-_./])+[a-z]*\d{0,4}",
    re.IGNORECASE,
)
# "blue-moon-42" is a password, and "case-sensitive" is said of one.
_JOINED_WORDS = re.compile(r"(?:[a-z]{3,}[-_.])+[a-z]*\d{0,4}", re.IGNORECASE)
_QUALITY = re.compile(
    r"(?:ed|ing|ive|ble|only|use|time|specific|free|less)$|^(?:non|per|sha|aes|rsa|utf|argon)"
    r"|\.(?:txt|env|json|ya?ml)$",
    re.IGNORECASE,
)

_EMAIL = re.compile(r"(?<![\w.+/:-])(?!git@)[\w.+-]{1,64}@(?!\dx\.)(?:[\w-]{1,63}\.){1,5}[a-z]{2}")
_PHONE = re.compile(
    r"(?<![\w.+-])(?:\+[1-9](?:[ ().-]{0,2}\d){8,14}|(?:1[ -])?\(\d{2,3}\) ?\d{3,5}[ .-]?\d{4}"
    r"|(?:1-)?\d{3}([.-])\d{3}\1\d{4}|0[1-9](?:[ .]\d\d){4}|0[1-9]\d{1,3} \d{3,4} ?\d{3,4})"
    r"(?![\w-]|\.\d)"
)
_LABELLED_NUMBER = re.compile(
    r"(?:\b(?:(?:tele|cell)?phone|mobile|cell|tel|fax|whatsapp|(?:call|text|reach) \w{1,20} (?:at"
    r"|on)|tel[eé]fon[oe]?|téléphone|ssn|social security|passport|national (?:id|insurance)"
    r"|driver'?s? licen[cs]e|driving licence|tax(?:payer)? id|aadhaar|dni|cpf|nhs|sort code"
    r"|routing number|bank account|account (?:number|no)|card number)\b|电话|手机|身份证|银行卡)"
    r"(?:[\s:#.是号码]|number|no|is){0,8}[a-z(+]{0,5}\d(?:[ ().-]{0,2}\d){5}",
    re.IGNORECASE,
)
_NATIONAL_ID = re.compile(
    r"(?<![A-Za-z0-9.-])(?:\d{3}-\d\d-\d{4}|[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]"
    r"|\d{3}\.\d{3}\.\d{3}-\d\d|\d{6}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX])(?![A-Za-z0-9-])"
)
_CARD = re.compile(
    r"(?<![\w.-])(?:[3-6]\d{3}|2[2-7]\d\d)([ -]?)(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{5})(?![\w-])"
)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")
_ADDRESS = re.compile(
    r"\b\d{1,5}[A-Za-z]?,? (?:(?:[A-Z][a-z]{0,20}\.?|\d{1,3}(?:st|nd|rd|th)) ){1,3}"
    r"(?:Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln|(?<!Google )Drive|Terrace|Court"
    r"|Crescent|Parkway|Place|Way)\b"
    r"|\b\d{1,4},? (?i:rue|avenue|boulevard) \w"
    r"|\b(?:Calle|Avenida|Rua) [^\d\n]{3,40}\d"
    r"|(?i:stra(?:ß|ss)e|str\.|gasse|allee) \d"
    r"|(?i:\b(?:home address(?: is|:)|(?:lives?|resides?) at) \d{1,5}[a-z]?,? [a-z])"
)
_MONTH = r"(?:jan|ene|f[eé][bv]|m[aä][ryi]|a[pbv]r|ju[nli]|a[ugo]|se[pt]|o[cku]t|nov|d[eéi][cz])"
_BIRTH_DATE = re.compile(
    r"(?:\b(?:born|birth ?(?:day|date)|date of birth|dob|naci[oó]|nacimiento|née? le|naissance"
    r"|geboren|geburts(?:tag|datum)|nasceu|nascimento)\b|出生|生日)[^\d\n.]{0,24}"
    rf"(?:\d{{1,4}}[./年-]\d\d?[./月-]\d|\d\d?(?:st|nd|rd|th|\.)? (?:of |de )?{_MONTH}"
    rf"|{_MONTH}\w{{0,7}}\.? \d\d?)",
    re.IGNORECASE,
)
_PAY_OR_HEALTH = re.compile(
    r"['’]s (?:salary|wage|pay) (?:is|was) [$€£]?\d"
    r"|\b(?:has|suffers from) (?:diabetes|cancer|HIV|epilepsy|depression|ADHD)\b|\bis pregnant\b"
)
_PERSONAL = (_EMAIL, _PHONE, _LABELLED_NUMBER, _NATIONAL_ID, _ADDRESS, _BIRTH_DATE, _PAY_OR_HEALTH)


def looks_sensitive(text: str) -> bool:
    """Whether the text seems to hold a secret's value or data about a person."""
    text = text if text.isascii() else text.translate(_PLAIN)
    checked: tuple[tuple[re.Pattern[str], Callable[[re.Match[str]], bool]], ...] = (
        (_CREDENTIAL_IN_URL, lambda match: not _is_placeholder(match[1])),
        (_AUTHORIZATION, lambda match: _is_opaque(match[1]) or _is_random(match[1])),
        (_VALUE_THEN_NAME, lambda match: _is_opaque(match[1])),
        (_LOGIN, lambda match: _is_opaque(match[1].rstrip("."))),
        (_LONG_TOKEN, lambda match: _is_random(match[0])),
        (_NAMED_VALUE, _gives_secret),
        (_CARD, _passes_luhn),
        (_IBAN, _passes_iban_check),
    )
    return any(pattern.search(text) for pattern in (_KNOWN_SECRET, *_PERSONAL)) or any(
        check(match) for pattern, check in checked for match in pattern.finditer(text)
    )


def _is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value) or _VARIABLE.fullmatch(value))


def _is_opaque(value: str) -> bool:
    """Letters mixed with digits or signs, and not the name of an algorithm or a size."""
    return (
        bool(re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%^&*]", value))
        and not _is_placeholder(value)
        and not _TECHNICAL.fullmatch(value)
    )


def _is_random(value: str) -> bool:
    """Letter case and digits alternate as in no identifier. Hashes in hex have one case."""
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", value)
    return value not in (value.lower(), value.upper()) and len(runs) > len(value) * 0.36


def _gives_secret(match: re.Match[str]) -> bool:
    value = match["value"].rstrip(".,;:)")
    if _is_placeholder(value):
        return False
    if not match["password"]:
        # A bare "key" is more often a cache's or a table's.
        bare = match[0][:3].lower() == "key" and not re.search(
            r"(?i)(?:api|access|secret|private|licen[cs]e|signing|encryption|master).$",
            match.string[max(0, match.start() - 12) : match.start()],
        )
        return len(value) >= (20 if bare else 8) and ":" not in value and _is_opaque(value)
    link = match["link"].strip()
    if _is_opaque(value) or (link and value.isdigit()):
        return True
    ends_there = not match.string[match.end("value") : match.end("value") + 2].strip()
    if _TECHNICAL.fullmatch(value) and not match["quote"]:
        is_phrase = _JOINED_WORDS.fullmatch(value) and not _QUALITY.search(value)
        return bool(link and ends_there and is_phrase)
    # "The password is swordfish" gives one; "the password is hashed" does not.
    described = re.search(r"(?:ed|ing|ry|ive|ble|al|long|short|weak|strong|wrong|set|en)$", value)
    is_bare_value = ends_there and (not described or len(value) > _LONGEST_DESCRIPTION)
    return link == "=" or bool(match["quote"]) or (bool(link) and is_bare_value)


def _passes_luhn(match: re.Match[str]) -> bool:
    digits = [int(digit) for digit in reversed(match[0]) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _passes_iban_check(match: re.Match[str]) -> bool:
    iban = match[0].replace(" ", "")
    return int("".join(str(int(sign, 36)) for sign in iban[4:] + iban[:4])) % 97 == 1
