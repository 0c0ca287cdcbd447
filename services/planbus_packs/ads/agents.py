"""The assistant without a model. It picks one tool by a message's wording, or else quotes the help centre."""

from typing import Any

from planbus import Result, Step, ToolError

from . import reading
from .intents import CODE, EDIT_WORDS, RENAME, THANKS, Intent, intent_of
from .reading import AMOUNT, LINES, SETTINGS, STATES, TREND, find, plain, says_only, which, without
from .wording import WORDING

LONGEST = 500
FOLLOW_UP = r"\A(?:and|what about|how about|for|the|那么?|呢|[ ?,.。])*\Z"


async def answer(step: Step) -> Result:
    if not isinstance(message := step.data.get("message"), str) or len(message) > LONGEST:
        return step.hand_over(f"the rules read only a `message` of up to {LONGEST} characters")
    turn = Turn(step)
    try:
        result = await HANDLERS[turn.intent](turn)
    except ToolError as error:
        text = turn.say("declined") if error.rejected else turn.say("refused", why=step.translated(str(error)))
        result = step.answer(text, cards=[])
    stands_in = step.attempt > 1  # for the model, which had the first
    if stands_in and not step.data.get("history") and "text" in result.output:
        result.output["text"] += f"\n\n{turn.say('no model')}"
    result.output["by_rules"] = True
    return result


class Turn:
    def __init__(self, step: Step) -> None:
        self.step, self.text = step, plain(step.data["message"])
        self.periods = step.dates(self.text)
        self.intent: Intent = intent_of(self.text, dated=bool(self.periods))
        if self.periods and self._follows_up(self.text):  # "and last month?" repeats a report for another period
            earlier = (plain(past["message"][:LONGEST]) for past in reversed(step.data.get("history") or ()))
            asked = next((text for text in earlier if not self._follows_up(text)), "")
            if intent_of(asked, dated=True) == "report":
                self.text, self.intent = asked, "report"

    def _follows_up(self, text: str) -> bool:
        return bool(find(FOLLOW_UP, self._undated(text)))

    def _undated(self, text: str) -> str:
        return without(text, *(found.span for found in self.step.dates(text)))

    def say(self, wording: str, /, **values: Any) -> str:
        return WORDING[wording][self.step.language == "zh"].format(**values)

    def _answer(self, wording: str, /, **values: Any) -> Result:
        """With the last tool's card only: the list that a name was looked up in is not part of the answer."""
        return self.step.answer(self.say(wording, **values), cards=self.step.cards[-1:])

    async def person(self) -> Result:
        return self.step.hand_over("the advertiser asked for a person")

    async def small_talk(self) -> Result:
        return self._answer("welcome" if find(THANKS, self.text) else "can")

    async def help(self) -> Result:
        if hits := await self.step.search("help", self.text, where={"language": self.step.language}):
            return self.step.answer(f"{hits[0].text} [1]", hits[:1])
        return self.step.hand_over("the help centre has no answer", self.say("unknown"))

    async def report(self) -> Result:
        call = self.step.call_tool
        campaign, text = reading.campaign_in(self.text, await call("list_campaigns"))
        periods = [found for found in self.periods if found.span not in campaign] or self.step.dates("last 7 days")
        options = reading.report_in(self._undated(text))
        if options is None or len(periods) > 1:
            return self.step.answer(self.say("unread"), cards=[])
        start, end = str(periods[0].start), str(periods[0].end)
        scope = {"start": start, "end": end, "campaign": campaign or None, "product_line": which(LINES, text)}
        tool = "trend" if find(TREND, text) else "report"
        rows = await call(tool, **scope, **(options if tool == "report" else {}))
        period = start if start == end else self.say("period", start=start, end=end)
        spend = sum(row["spend"] for row in rows)
        return self._answer(tool if rows else "empty", period=period, rows=len(rows), spend=spend)

    async def campaigns(self) -> Result:
        states = [row["status"] for row in await self.step.call_tool("list_campaigns")]
        return self._answer("campaigns", count=len(states), running=states.count("running"))

    async def balance(self) -> Result:
        return self._answer("balance", **await self.step.call_tool("balance"))

    async def coupons(self) -> Result:
        step = self.step
        campaign, text = reading.campaign_in(self.text, await step.call_tool("list_campaigns"))
        code = find(CODE, text)
        coupons = await step.call_tool("coupons", code=code and code[0], campaign=campaign or None)
        told = [self.say(c["verdict"], **c, line=step.translated(c["product_line"] or "")) for c in coupons]
        if len(told) == 1:
            return step.answer(told[0], cards=step.cards[-1:])
        return step.answer("\n".join(f"- {line}" for line in told) or self.say("no coupons"), cards=step.cards[-1:])

    async def create(self) -> Result:
        name, text = reading.name_in(self.text)
        given = {"name": name or None, "product_line": which(LINES, text), "daily_budget": None}
        given |= reading.settings_in(text)
        if None in given.values():
            await self.step.call_tool("campaign_form", **given)
            return self._answer("form")
        return self._answer("created", **await self.step.call_tool("create_campaign", **given))

    async def edit(self) -> Result:
        campaigns = await self.step.call_tool("list_campaigns")
        campaign, text = reading.campaign_in(self.text, campaigns)
        name, text = reading.name_in(text) if find(RENAME, text) else ("", text)
        status, settings = which(STATES, text), reading.settings_in(text)
        changes = {"name": name or None, "status": status} | settings
        read = [*([STATES[status]] if status else []), *(SETTINGS[setting] for setting in settings)]
        says_more = not says_only(text, *read, *([AMOUNT] if settings else []), EDIT_WORDS)
        if not campaign or says_more or all(value is None for value in changes.values()):
            return self._answer("which", name=campaign or next((row["name"] for row in campaigns), "…"))
        return self._answer("changed", **await self.step.call_tool("edit_campaign", campaign=campaign, **changes))


HANDLERS = {
    "person": Turn.person,
    "small talk": Turn.small_talk,
    "help": Turn.help,
    "report": Turn.report,
    "campaigns": Turn.campaigns,
    "balance": Turn.balance,
    "coupons": Turn.coupons,
    "create": Turn.create,
    "edit": Turn.edit,
}
