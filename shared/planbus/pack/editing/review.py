"""What is wrong with a pack's text, and whether an editor may go on with it."""

import re
from ast import literal_eval
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from pydantic import ValidationError

from planbus.catalog import revision_body
from planbus.core import limits
from planbus.core.pack import Pack
from planbus.errors import PlanbusError
from planbus.pack import checks
from planbus.pack.editing.guard import Allowance
from planbus.pack.editing.outline import TextError, read
from planbus.pack.loading import explain

Level = Literal["refusal", "error", "warning"]
_SUBTASK = re.compile(r"""subtask ('(?:[^'\\]|\\.)*'|"[^"]*") """)


@dataclass(frozen=True)
class Remark:
    level: Level
    key: checks.Key
    message: str
    line: int
    subtask: str | None = None

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.key)) or f'line {self.line}'}: {self.message}"


class UnfitError(PlanbusError):
    def __init__(self, remarks: list[Remark]) -> None:
        super().__init__("\n".join(map(str, remarks[:10])))
        self.remarks = remarks


@lru_cache(maxsize=16)
def pack_in(text: str) -> Pack:
    """Only its shape is checked. Nothing that it names is imported, opened or called."""
    try:
        pack = Pack.model_validate({key: value for key, value in read(text)[0].items() if value is not None})
    except TextError as error:
        raise UnfitError([Remark("error", (), str(error), error.line)]) from None
    except ValidationError as error:
        raise UnfitError(_remarks(text, "error", map(explain, error.errors()))) from None
    if len(revision_body(pack)) > limits.PACK_BYTES:
        raise UnfitError([Remark("error", (), f"the pack is larger than {limits.PACK_BYTES} bytes; split it", 1)])
    return pack


def refusals(text: str, name: str, allowance: Allowance) -> list[Remark]:
    pack = pack_in(text)
    renamed: list[checks.Problem] = [(("name",), f"keep the name {name!r}; to use another, create a pack")]
    return _remarks(text, "refusal", [*(renamed if pack.name != name else ()), *allowance.refusals(pack)])


@lru_cache(maxsize=16)
def faults(text: str) -> list[Remark]:
    """What `planbus check` would say, short of importing the pack's code."""
    pack = pack_in(text)
    return _remarks(text, "error", checks.errors(pack)) + _remarks(text, "warning", checks.warnings(pack))


def fit_to_run(text: str, name: str, allowance: Allowance, sections: Container[object] | None = None) -> Pack:
    """The one way from an editor's text to a pack that runs. With `sections`, mistakes in the others are let be."""
    errors = (r for r in faults(text) if r.level == "error" and (sections is None or r.key[0] in sections))
    if found := refusals(text, name, allowance) or list(errors):
        raise UnfitError(found)
    return pack_in(text)


def _remarks(text: str, level: Level, problems: Iterable[checks.Problem]) -> list[Remark]:
    root, remarks = read(text)[1], []
    for key, message in problems:
        subtask = None
        if match := _SUBTASK.match(message):
            with suppress(SyntaxError):  # a long message may have been cut inside the name
                subtask = literal_eval(match[1])
        remarks.append(Remark(level, tuple(key), message, root.line_of(key), subtask))
    return remarks
