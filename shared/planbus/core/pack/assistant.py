"""The `chat`, `dates` and `memory` of a pack."""

from typing import Annotated, Literal

from pydantic import Field

from planbus.core.pack.knowledge import Matching
from planbus.core.pack.sections import Count, Name, Section

Days = Annotated[float, Field(gt=0, le=36_500)]


class ChatSettings(Section):
    task_type: Name
    greeting: str = ""
    handover: str = ""
    """What a visitor is told when a person must answer."""
    turns: Annotated[int, Field(ge=1, le=200)] = 20
    keep_days: Days = 30


class Dates(Section):
    time_zone: str = "UTC"
    last_days_include_today: bool = False
    week_starts: Literal["monday", "sunday"] = "monday"
    prefer: Literal["past", "future"] = "past"
    """Which "Friday" or "3 May" is meant, where the text does not say."""
    tell_models: bool = True


class MemorySettings(Matching):
    top_k: Count = 5
    keep_days: Days = 365
