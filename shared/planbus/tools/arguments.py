"""What a caller may pass to a tool, and what the context passes in its place."""

from collections.abc import Mapping
from typing import Any

from planbus.core import limits
from planbus.core.codec import decode, encode
from planbus.core.expressions import ExpressionError, follow, parse_path
from planbus.core.pack import Tool
from planbus.errors import PlanbusError, ToolError
from planbus.tools.definitions import open_schema
from planbus.tools.schemas import Json, is_closed, validator_for


class Signature:
    """One tool's arguments. It is made once for a revision."""

    def __init__(self, name: str, tool: Tool) -> None:
        self._name, self._bind = name, tool.bind
        schema = open_schema(tool)
        self._validator = validator_for(schema)
        self._required = schema.get("required", ())
        self._declared = [*schema.get("properties", ()), *self._required] if is_closed(schema) else None

    def checked(self, arguments: Json, context: Mapping[str, Any], *, from_model: bool) -> Json:
        """The caller's own arguments. Code may pass anything to a tool that declares nothing, and a model may not."""
        encoded = encode(arguments)
        if len(encoded) > limits.RESULT_BYTES or limits.too_deep(arguments, encoded):
            raise ToolError("its arguments are too large, or nest too deep")
        own: Json = decode(encoded)
        # Some back ends ignore the case of a parameter's name.
        bound = {name.casefold(): value for name, value in self.bound(context).items()}
        for name in [name for name in own if name.casefold() in bound]:
            if own.pop(name) not in (None, bound[name.casefold()]):
                raise ToolError(f"{name} comes from the context, and cannot be set; leave it out")
        declared = self._declared
        if declared is not None and (declared or from_model) and (extra := [n for n in own if n not in declared]):
            takes = ", ".join(dict.fromkeys(declared)) or "none"
            raise ToolError(f"it has no argument {limits.clip(extra[0], 100)!r}; it takes: {takes}")
        for error in list(self._validator.iter_errors(own)):
            path = error.instance_path
            if len(path) == 1 and own.get(path[0]) is None and path[0] not in self._required:
                own.pop(path[0], None)  # null is how models, and skipped subtasks, leave an argument out
            else:
                raise ToolError(f"{'.'.join(map(str, path)) or 'its arguments'}: {limits.clip(error.message, 300)}")
        return own

    def bound(self, context: Mapping[str, Any]) -> Json:
        """A value that is missing stops the call: without it, a back end might answer for every account."""
        values = {}
        for name, path in self._bind.items():
            try:
                values[name] = follow(parse_path(path), {"context": context})
            except ExpressionError:
                values[name] = None
            if values[name] in (None, ""):
                raise PlanbusError(f"the tool {self._name} needs {path}, which this task does not have")
        return values
