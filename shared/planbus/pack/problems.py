"""What the checks of every section share. A problem has its key, and says how to mend it."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches

Key = tuple[str | int, ...]
Problem = tuple[Key, str]

PASSWORD_IN_URL = re.compile(r"://[^/@]*:(?!\$\{)[^/@]+@|[?&][\w-]*(?:key|token|secret)=(?![${])", re.IGNORECASE)
PUBLISHED = "would be published with the pack; write ${NAME}, and set NAME in the worker's environment"


def suggest(name: object, names: Collection[str]) -> str:
    if close := get_close_matches(str(name), list(names), 1):
        return f"did you mean {close[0]!r}?"
    return f"choose from: {', '.join(list(names)[:30])}" if names else "declare it first"


def known(key: Key, name: str | None, section: str, names: Collection[str]) -> Iterator[Problem]:
    if name is not None and name not in names:
        yield key, f"{name!r} is not in {section}; {suggest(name, names)}"
