"""The few defects that one line proves. Each pattern is narrow, since a wrong comment costs more than a missed one."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .diffs import File, changed_lines
from .redaction import CERTAIN


class Rule(NamedTuple):
    kind: str
    severity: str
    files: str
    pattern: str
    message: str


CODE = r"\.(?:py|[cm]?[jt]sx?|go|java|kt|rb|php|cs|rs)$"
RULES = [
    Rule("security", "high", "", CERTAIN, "This looks like a credential. Revoke it, and read it from the environment."),
    Rule("logic", "high", "", r"^(?:<{7}|>{7}) \S", "A merge conflict marker was left in."),
    Rule(
        "security", "high", CODE,
        r"(?:execute|query)\w*\(\s*(?=f?.\s*(?i:select|insert|update|delete|with|replace)\s)"
        r"""(?:f"[^"]*= ?'?\{|"[^"]*= ?'?" ?\+ ?\w|"[^"]*= ?'?%s[^"]*" %|`[^`]*= ?'?\$\{)""",
        "A value is pasted into SQL, which allows injection. Pass it as a parameter.",
    ),
    Rule(
        "security", "high", r"\.py$", r"""os\.system\(f["'].*\{|\(f["'][^{]*+\{.*shell=True""",
        "A value is pasted into a shell command. Pass the arguments as a list, with no shell.",
    ),
    Rule(
        "security", "medium", CODE,
        r"(?:https?\b|requests\.\w+\().*\bverify=False|InsecureSkipVerify: *true|rejectUnauthorized: *false",
        "This turns certificate checks off, so anyone on the path can pose as the server.",
    ),
    Rule(
        "logic", "medium", CODE,
        r"^\s*(?:breakpoint\(\)|(?:import i?pdb; *)?i?pdb\.set_trace\(\)|debugger;|binding\.pry)\s*$",
        "A debugger call was left in, and will stop the program here.",
    ),
    Rule(
        "errors", "medium", r"\.py$", r"^\s*except\s*:\s*(?:pass\s*)?$",
        "A bare `except` also catches `KeyboardInterrupt` and `SystemExit`. Name the errors that you expect.",
    ),
    Rule(
        "logic", "medium", r"\.java$", r'\w [!=]= "[^"]+"\s*[)&|]',
        "`==` compares references here, so equal strings can differ. Use `equals`.",
    ),
]  # fmt: skip

_COMMENT = re.compile(r"\s*(?:#|//|/?\*)")


def match_rules(file: File) -> Iterator[dict[str, Any]]:
    added = [line for line in changed_lines(file) if line.sign == "+"]
    for rule in (rule for rule in RULES if re.search(rule.files, file["path"])):
        pattern = re.compile(rule.pattern)
        for line in added:
            if pattern.search(line.code) and not (rule.files and _COMMENT.match(line.code)):
                where = {"path": file["path"], "line": line.number, "code": line.code}
                yield where | {"kind": rule.kind, "severity": rule.severity, "confidence": 0.9, "message": rule.message}
