"""What a check of an export can find."""

from typing import Literal

from msgspec import Struct

from planbus.core.history import Entry

Kind = Literal["changed", "missing", "reordered", "added", "cut_off", "signature", "rule", "differs"]
Flaw = tuple[Kind, str]


class Problem(Struct, omit_defaults=True):
    problem: Kind
    line: int
    detail: str
    task_id: str | None = None
    seq: int | None = None

    @classmethod
    def at(cls, line: int, entry: Entry, flaw: Flaw) -> "Problem":
        return cls(flaw[0], line, flaw[1], entry.task_id, entry.seq)

    def __str__(self) -> str:
        record = "" if self.task_id is None else f", task {self.task_id!r}, record {self.seq}"
        return f"line {self.line}{record}: {self.problem.replace('_', ' ')}: {self.detail}"
