"""Token and cost budgets. A call reserves the most that it can use, then pays for what it did use."""

import asyncio
import random
from dataclasses import dataclass
from datetime import UTC, datetime

from planbus.core.commands import Command
from planbus.core.pack import Budget, Price
from planbus.core.plans import Usage
from planbus.settings import Settings
from planbus.worker.holds import TTL, Holds

NANO = 10**9
USUAL_OUTPUT = 4096
LEAST_OUTPUT = 16


class BudgetSpentError(Exception):
    pass


@dataclass(frozen=True)
class Meter:
    """One limit, in whole units: tokens, or billionths of the currency."""

    key: str
    label: str
    limit: int
    per_input: float
    per_output: float
    known: int = 0
    """What history says is spent, in case the key store has lost its count."""

    def of(self, input_tokens: int, output_tokens: int) -> int:
        return int(input_tokens * self.per_input + output_tokens * self.per_output)

    def left(self, row: dict[str, str]) -> int:
        return self.limit - max(int(row.get("spent", 0)), self.known)


def meters_for(settings: Settings, command: Command, budget: Budget | None, price: Price) -> list[Meter]:
    if not (budget or settings.daily_tokens or settings.daily_cost):
        return []
    scopes = [(str(datetime.now(UTC).date()), "the space's daily", settings.daily_tokens, settings.daily_cost, Usage())]
    if budget:
        scopes.append((command.uid, "the task's", budget.tokens, budget.cost, command.spent or Usage()))
    meters = []
    for scope, whose, tokens, cost, spent in scopes:
        if tokens:
            meters.append(Meter(f"tokens:{scope}", f"{whose} budget of {tokens} tokens", tokens, 1, 1, spent.tokens))
        if cost:
            rates = price.input * NANO / 1e6, price.output * NANO / 1e6
            label = f"{whose} cost budget of {cost:g}"
            meters.append(Meter(f"cost:{scope}", label, int(cost * NANO), *rates, int(spent.cost * NANO)))
    return meters


class Reservation:
    def __init__(self, holds: Holds, meters: list[Meter]) -> None:
        self._holds, self._meters = holds, meters
        self._held: list[tuple[str, int]] = []

    async def make(self, input_tokens: int, wanted_output: int | None) -> int:
        """Gives the output tokens that the call may use. It waits where only others' reservations are in the way."""
        while True:
            output = wanted_output or USUAL_OUTPUT
            for meter in self._meters:
                left = meter.left(await self._holds.store.read(meter.key)) - meter.of(input_tokens, 0)
                if left < meter.of(0, min(LEAST_OUTPUT, output)):
                    raise BudgetSpentError(f"{meter.label} is spent")
                output = min(output, int(left / meter.per_output)) if meter.per_output else output
            if await self._hold(input_tokens, output):
                return output
            self.release()
            await asyncio.sleep(random.uniform(0.02, 0.2))

    async def _hold(self, input_tokens: int, output_tokens: int) -> bool:
        for meter in self._meters:
            amount = meter.of(input_tokens, output_tokens)
            held, row = await self._holds.take(meter.key, amount)
            self._held.append((meter.key, amount))
            if held > meter.left(row):
                return False
        return True

    def pay(self, input_tokens: int, output_tokens: int) -> None:
        for meter in self._meters:
            self._holds.store.write(meter.key, {"spent": str(meter.known)}, TTL, when={"spent": None})
            self._holds.store.count(meter.key, "spent", meter.of(input_tokens, output_tokens), TTL)

    def release(self) -> None:
        while self._held:
            self._holds.give_back(*self._held.pop())
