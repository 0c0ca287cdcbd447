"""The text of comments, and the hidden marks by which a later review knows what was said."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any

WHOLE = "review"
"""What a summary's mark names, where a comment's names its finding."""

_MARK = re.compile(r"\n<!-- planbus:1 (\w+) (\w+) -->\s*\Z")
_ACTIVE = re.compile(r"`([^`]+)`|([^\s`]*(?:@|://|www\.|[#!]\d)[^\s`]*)|([\\<>\[\]&*_~$])|`")


def plain(text: str) -> str:
    """One line of Markdown that mentions nobody, links to nothing, and runs no quick action such as `/merge`.

    A diff can talk a model into writing anything, and the comment is posted with the reviewer's rights.
    """

    def disarm(match: re.Match[str]) -> str:
        code, sign = match[1] or match[2], match[3]
        return f"`{code}`" if code else f"\\{sign}" if sign else "'"

    return _ACTIVE.sub(disarm, " ".join(text.split()))


def comment(finding: dict[str, Any]) -> dict[str, Any]:
    # No line number and no wording, since both change from one commit to the next.
    same = "\0".join(finding[key] for key in ("path", "kind", "code"))
    return {key: finding[key] for key in ("path", "old_path", "side", "line")} | {
        "key": hashlib.sha256(same.encode()).hexdigest()[:16],
        "body": f"**{finding['kind'].capitalize()}** ({finding['severity']}): {plain(finding['message'])}",
    }


def marked(body: str, commit: str, key: str) -> str:
    return f"{body}\n\n<!-- planbus:1 {commit} {key} -->"


def marks_in(bodies: Iterable[str]) -> set[tuple[str, str]]:
    return {(match[1], match[2]) for match in map(_MARK.search, bodies) if match}
