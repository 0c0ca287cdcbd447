"""Limits on how often each caller may do something."""

import math
import time

from fastapi import HTTPException


class Rate:
    """A token bucket for each caller, kept as the moment at which it will be full again."""

    def __init__(self, per_second: float, burst: float, what: str) -> None:
        self._cost, self._room, self._what = 1 / per_second, max(burst, 1) / per_second, what
        self._full_at: dict[str, float] = {}
        self._swept_at = 0.0

    def spend(self, caller: str) -> None:
        now = time.monotonic()
        if now - self._swept_at > 60:
            self._full_at, self._swept_at = {name: at for name, at in self._full_at.items() if at > now}, now
        owed = max(self._full_at.get(caller, now) - now, 0) + self._cost
        if owed > self._room:
            seconds = math.ceil(owed - self._room)
            raise HTTPException(429, f"too many {self._what}; try again in {seconds} s", {"Retry-After": str(seconds)})
        self._full_at[caller] = now + owed
