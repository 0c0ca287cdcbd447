"""What an event from either service comes down to."""

from typing import Annotated, NamedTuple

from msgspec import Meta

Commit = Annotated[str, Meta(pattern=r"^[0-9a-f]{7,64}\Z")]
Number = Annotated[int, Meta(ge=1, le=2**53)]
Repository = Annotated[str, Meta(pattern=r"^[\w.+-]+(/[\w.+-]+)+\Z", max_length=1000)]


class Change(NamedTuple):
    """A pull or merge request at one commit. It holds no URL, so a payload cannot say where a token is sent."""

    repository: str
    number: int
    commit: str
    draft: bool
