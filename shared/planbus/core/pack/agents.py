"""The `agents` of a pack."""

from typing import Annotated

from pydantic import Field

from planbus.core.pack.knowledge import Search
from planbus.core.pack.sections import Count, Function, Name, Section


class Agent(Section):
    description: str = ""
    fields: list[str] = []
    model: Name | None = None
    prompt: str = ""
    call: Function | None = None
    tools: list[Name] = []
    knowledge: list[Search] = []
    max_steps: Annotated[int, Field(ge=1, le=1000)] = 10
    concurrency: Count = 2000
    fallback: Name | None = None
