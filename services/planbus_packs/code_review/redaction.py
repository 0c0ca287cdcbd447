"""Takes secrets out of a diff, before a topic or a model can hold them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

CERTAIN = "«secret»"
"""Stands for what is surely a credential, and so is worth a comment."""
POSSIBLE = "«hidden»"
LONGEST_LINE = 1000

_KEY_START = re.compile(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File")
_KEY_END = re.compile(r"-----END [A-Z0-9 ]*PRIVATE KEY|Private-MAC:")
_KEY_LINE = re.compile(r"""[\s"'#*/+,]*(?:[A-Za-z0-9+/]+=*|[\w-]+: .*)?(?:\\n)?[\s"'+,;\\]*""")
_TOKEN = re.compile(
    r"""\b(?: (?:AKIA|ASIA)[A-Z0-9]{16} | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{30,} | gl(?:pat|rt|dt)-[\w.-]{20,}
    | xox[abeprs]-[\w-]{10,} | [sr]k_live_\w{16,} | sk-(?=[\w-]*\d)[\w-]{32,} | AIza[\w-]{35} | LTAI[A-Za-z0-9]{12,}
    | npm_[A-Za-z0-9]{36} | pypi-[\w-]{50,} | hf_[A-Za-z0-9]{30,} | SG\.[\w-]{20,}\.[\w-]{20,}
    | hooks\.slack\.com/services/[\w/]{20,} )""",
    re.VERBOSE,
)
_WORDS = (
    r"pass(?:word|wd|phrase|\b)|pwd|secret|token|credential|(?:api|access|private|signing|account|auth)[_.-]?key"
    r"|密[码钥]|口令"
)
_NAME = rf"(?:{_WORDS})[\w.-]{{0,30}}"
_QUOTED = r"""(?P<quote>["'`])(?P<value>(?:\\.|(?!(?P=quote)).){4,})(?P=quote)"""
_BY_PLACE = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"""{_NAME}["'\]]{{0,2}}(?::\s*[\w&\[\] |]{{1,20}}?| string)?\s*(?:[:=!]?==?|=>|[:,(])\s*[brf@]?{_QUOTED}""",
        rf"""(?:{_WORDS})["']\s+value={_QUOTED}""",
        rf"<[\w.-]{{0,30}}{_NAME}>(?P<value>[^<]{{4,}})<",
        rf"""(?:[?&;]|--)[\w-]{{0,30}}(?:{_WORDS})=(?P<value>[^\s&;"'{{$]{{4,}})""",
        rf"""(?=(?-i:[A-Z]{{2}})){_NAME}=(?P<value>[^\s"'=]{{4,}})""",
        r"""\s(?:-u|--user)[ =]["']?[^\s:]+:(?P<value>[^\s"']{4,})""",
        rf"""(?:auth ?= ?|BasicAuth|\blogin)\([^,()]{{1,80}}, ?{_QUOTED}""",
        r"://[^\s/:@]*:(?P<value>[^\s/]{3,})@",
        r"\b(?:Bearer|Basic) (?P<value>(?=[a-z]*[\d=_.-])[\w.~+/=-]{8,})",
        r"(?P<value>\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    )
]
_UNQUOTED = re.compile(rf"""{_NAME}(?:\s*+[:=]|\s)\s*+(?P<value>[^\s"'=:|>].{{3,}})""", re.IGNORECASE)
_ANY_VALUE = re.compile(r"=\s*(?P<value>\S.*)")
_REFERENCE = re.compile(r"\$\{.*\}|\$[A-Z_]+|\{\{.*\}\}|\{[\w.]*\}|%s|«\w+»")
_LONG_WORD = re.compile(r"[A-Za-z0-9+/_-]{32,}=*")
_SETTINGS = {".yml", ".yaml", ".ini", ".cfg", ".conf", ".properties", ".toml", ".sh", ".bash", ".npmrc", ".netrc", ""}


def redact(path: str, lines: Iterable[str]) -> Iterator[str]:
    """One line for each that it is given, so that line numbers stay true."""
    file = PurePosixPath(path.lower())
    patterns = [*_BY_PLACE]
    if file.name.startswith(".env") or file.suffix == ".env":
        patterns.append(_ANY_VALUE)
    elif file.suffix in _SETTINGS:  # in code, what has no quotes is a name
        patterns.append(_UNQUOTED)
    in_key = False
    for line in lines:
        if start := _KEY_START.search(line):
            in_key = not _KEY_END.search(line)
            has_key = not line[: start.start()].strip() or _LONG_WORD.search(line)
            yield CERTAIN if has_key else POSSIBLE
        elif len(line) > LONGEST_LINE:
            yield f"«a line of {len(line)} characters»"
        elif in_key and _KEY_LINE.fullmatch(line.strip()[:100]):
            yield POSSIBLE
        else:
            in_key, line = False, _TOKEN.sub(CERTAIN, line)
            for pattern in patterns:
                line = pattern.sub(_hide_value, line)
            yield _LONG_WORD.sub(lambda word: POSSIBLE if _is_random(word[0]) else word[0], line)


def _hide_value(match: re.Match[str]) -> str:
    if _REFERENCE.fullmatch(match["value"].strip()):
        return match[0]
    start, end = match.span("value")
    stand_in = CERTAIN if CERTAIN in match["value"] else POSSIBLE
    return match.string[match.start() : start] + stand_in + match.string[end : match.end()]


def _is_random(word: str) -> bool:
    """Long names and paths have few changes between capitals, small letters and digits. Keys have many."""
    bits = -sum(count / len(word) * math.log2(count / len(word)) for count in Counter(word).values())
    runs = len(re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", word))
    return bits > 3 and runs / len(word) > 0.3
