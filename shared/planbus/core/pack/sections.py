"""What the sections of a pack are made of."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Name = Annotated[str, StringConstraints(min_length=1, max_length=100)]
Function = Annotated[str, StringConstraints(pattern=r"^[\w.]+:\w+$")]
Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*$")]
Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class Dependency(Section):
    """What models and tools share: something outside, which can be slow, full or down."""

    timeout_seconds: Positive = 30
    slow_seconds: Positive | None = None
    concurrency: Count | None = None
    rate_per_second: Positive | None = None
    fallback: Name | None = None
