"""What an HTTP status means for retries, for models and tools alike."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from planbus.core.limits import DAY
from planbus.errors import DependencyError, ToolError

NOT_TAKEN = (408, 425, 429, 503)
"""The statuses by which a server says that it did nothing, and may be asked again."""


def error_for(status: int, body: str, retry_after: str | None) -> DependencyError | ToolError:
    message = f"HTTP {status}: {body.strip()}"  # clipped later, once its secrets are scrubbed
    if status < 500 and status not in NOT_TAKEN:
        return ToolError(message)
    return DependencyError(message, sent=status not in NOT_TAKEN, retry_after=seconds_in(retry_after or ""))


def seconds_in(retry_after: str) -> float:
    seconds = 0.0
    with suppress(ValueError):
        is_number = retry_after.replace(".", "", 1).isdigit()
        seconds = float(retry_after) if is_number else parsedate_to_datetime(retry_after).timestamp() - time.time()
    return min(max(seconds, 0), DAY)
