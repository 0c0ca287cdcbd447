"""The machine gives its reasons in English, for history. The usual ones are translated where a page shows them."""

import json
import re
from collections.abc import Callable
from pathlib import Path

DEEPEST = 4


def _pattern(english: str) -> re.Pattern[str]:
    """`{rest}` is another reason, or somebody's own words. Any other place holds a name."""
    places = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.{1,200}?)", re.escape(english))
    return re.compile(places.replace("(?P<rest>.{1,200}?)", "(?P<rest>.*)"), re.DOTALL)


def reteller(language: str) -> Callable[[str | None], str]:
    files = Path(__file__).parent.glob(f"reasons.{language}.json")
    known = [(_pattern(english), text) for file in files for english, text in json.loads(file.read_bytes()).items()]

    def clause(text: str, depth: int) -> str:
        for pattern, translation in known if depth < DEEPEST else ():
            if match := pattern.fullmatch(text):
                names = match.groupdict()
                return str(translation).format_map(names | {"rest": clause(names.get("rest", ""), depth + 1)})
        return text

    return lambda reason: "; ".join(clause(text, 0) for text in (reason or "").split("; "))
