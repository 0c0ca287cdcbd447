"""What every result must be, whichever kind of agent gave it."""

from typing import Any

import msgspec

from planbus.core import limits
from planbus.core.codec import encode
from planbus.core.plans import Result
from planbus.errors import PlanbusError

DONE = "done"
_decode_result = msgspec.json.Decoder(Result).decode


def checked(returned: Any, source: str) -> Result:
    try:
        body = encode(returned)
        if len(body) > limits.RESULT_BYTES:
            raise PlanbusError(f"its result has {len(body)} bytes, and the limit is {limits.RESULT_BYTES}")
        result = _decode_result(body)
    except (TypeError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise PlanbusError(f"{source} must return a Result that holds only JSON values: {error}") from None
    if limits.too_deep(result.output, body):
        raise PlanbusError(f"its result nests deeper than {limits.NESTING} levels")
    return result
