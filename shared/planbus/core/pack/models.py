"""The `models` of a pack."""

from typing import Annotated, Any, Literal

from pydantic import Field

from planbus.core.pack.sections import Count, Dependency, Name, Positive, Section, Variable


class Price(Section):
    input: Annotated[float, Field(ge=0)] = 0
    output: Annotated[float, Field(ge=0)] = 0


class Model(Dependency):
    model: str
    base_url: str | None = None
    api_key_env: Variable = "OPENAI_API_KEY"
    price: Price = Price()
    timeout_seconds: Positive = 120
    response_format: Literal["json_schema", "json_object", "none"] = "json_schema"
    max_tokens: Count | None = None
    max_tokens_parameter: Literal["max_tokens", "max_completion_tokens"] | None = None
    vision: bool = True
    parameters: dict[str, Any] = {}


class ModelRole(Section):
    model: Name
    prompt: str = ""
    timeout_seconds: Positive = 180
