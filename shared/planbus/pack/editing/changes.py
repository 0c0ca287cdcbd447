"""Changes to a pack's document, and how those of two people are brought together."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, Field

from planbus.core.limits import NESTING
from planbus.core.pack.tools import by_name
from planbus.errors import PlanbusError
from planbus.pack.editing.outline import Json


class ConflictError(PlanbusError):
    """What an editor was looking at has changed since."""


def by_names(document: Json) -> Json:
    """Tools that were pasted as a list are addressed by name like any others."""
    return document | {"tools": by_name(document["tools"])} if isinstance(document.get("tools"), list) else document


def value_at(document: Any, path: Sequence[str]) -> Any:
    for key in path:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def changed(document: Any, path: Sequence[str], value: Any) -> Json:
    """A copy with a value at a path of keys. None removes the key."""
    section = dict(document) if isinstance(document, dict) else {}
    if len(path) > 1:
        section[path[0]] = changed(section.get(path[0]), path[1:], value)
    elif value is None:
        section.pop(path[0], None)
    else:
        section[path[0]] = value
    return section


class Change(BaseModel):
    path: Annotated[list[str], Field(min_length=1, max_length=NESTING)]
    was: Any = None
    """What the editor saw there."""
    value: Any = None


def applied(document: Json, changes: Sequence[Change], last_editor: str) -> Json:
    """Changes to different keys never clash, so two people can work on one draft."""
    for change in changes:
        document = by_names(document) if change.path[0] == "tools" else document
        section = value_at(document, change.path[:-1])
        if not isinstance(section, dict) or section.get(change.path[-1]) not in (change.was, change.value):
            raise ConflictError(
                f"{'.'.join(change.path)} has changed since you loaded it, so your change was not saved; "
                f"reload to see {f'the draft as {last_editor} left it' if last_editor else 'it'}"
            )
        document = changed(document, change.path, change.value)
    return document


def merged(base: Any, mine: Any, theirs: Any, clashes: list[str], path: Sequence[str] = ()) -> Any:
    """Both sides' changes to `base`. Where they clash, mine stands, and the key is added to `clashes`."""
    if mine in (base, theirs):
        return theirs
    if theirs == base:
        return mine
    if not (isinstance(mine, dict) and isinstance(theirs, dict)):
        clashes.append(".".join(path))
        return mine
    both = {
        key: merged(value_at(base, [key]), mine.get(key), theirs.get(key), clashes, [*path, key])
        for key in theirs | mine
    }
    return {key: value for key, value in both.items() if value is not None or theirs.get(key, ...) is None}
