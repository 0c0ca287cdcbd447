"""Tool recall: finds the few tools that match a request, with the search that knowledge uses."""

from collections.abc import Iterator, Sequence

from planbus.core.limits import clip
from planbus.core.pack import Pack, Tool, ToolRecall
from planbus.knowledge.encoders import Encoders
from planbus.knowledge.lookups import encoders_of, recorded
from planbus.knowledge.matcher import Entry, Matcher
from planbus.tools.definitions import open_schema
from planbus.worker.runs import Run

QUERY_CHARS = 4000


class Recall:
    """It holds only the tools that it is given, so it can offer no other."""

    def __init__(self, encoders: Encoders, pack: Pack, names: Sequence[str]) -> None:
        self._settings, self._names = pack.tool_recall or ToolRecall(), names
        entries = [entry for name in names for entry in _entries(name, pack.tools[name])]
        self._matcher = Matcher(encoders, self._settings, entries)

    async def offers(self, requests: Sequence[str], top_k: int | None = None) -> list[dict[str, float]]:
        """For each request, the tools with their scores, best first. A given `top_k` asks for the ranking alone."""
        count, names = top_k or self._settings.top_k, self._names
        always = [] if top_k else [name for name in self._settings.always if name in names]
        queries = [clip(request, QUERY_CHARS) for request in requests]
        offers = []
        for matches in await self._matcher.search_many(queries, top_k=count, min_score=0):
            # "Yes, do that" matches nothing, and a model with no tool at all might make up a tool's answer.
            offer = {match.id: match.score for match in matches} or dict.fromkeys(names[:count], 0.0)
            offers.append(offer | {name: 0.0 for name in always if name not in offer})
        return offers


def _entries(name: str, tool: Tool) -> Iterator[Entry]:
    """A request is mostly the values of arguments, so their descriptions count too. Each example stands alone, so
    that a request close to one of them is not diluted by the others.
    """
    arguments = (
        f"{key}: {schema.get('description', '') if isinstance(schema, dict) else ''}"
        for key, schema in open_schema(tool).get("properties", {}).items()
    )
    yield Entry(name, " ".join(filter(None, [tool.description, tool.extension, *arguments])) or name, name)
    yield from (Entry(name, example) for example in tool.examples)


async def recall(run: Run, agent: str, request: str) -> list[str]:
    """A recorded call, so a command that is delivered again is offered the same tools."""

    async def find() -> list[str]:
        names = run.pack.agents[agent].callable_tools
        key = (run.command.revision, "tool recall", agent)
        (offer,) = await run.host.shared(key, lambda: Recall(encoders_of(run), run.pack, names)).offers([request])
        return list(offer)

    found: list[str] = await recorded(run, "tools", {"query": clip(request, QUERY_CHARS)}, find)
    return found
