"""What the agents of `quick_dispute` may conclude, and how sure they are."""

from collections.abc import Awaitable, Callable
from functools import wraps

from planbus import Result, Step

PARTIES = ("buyer", "seller", "carrier")
UNKNOWN = "unknown"
LEANS = "leans "

# Confidence says what a finding rests on, which is how the agents and the reviewer weigh each other.
RECORD, RULE, PRECEDENT, DOUBT = 0.95, 0.8, 0.7, 0.3

Judge = Callable[[Step], Awaitable[Result]]


class CannotTellError(Exception):
    """The data does not support an answer."""


def agent(judge: Judge) -> Judge:
    """Turns CannotTellError into low confidence, which brings in the reviewer and then a person."""

    @wraps(judge)
    async def run(step: Step) -> Result:
        try:
            return await judge(step)
        except CannotTellError as error:
            return Result(UNKNOWN, DOUBT, [str(error)], reason=str(error))

    return run
