"""The environment variables that each service needs for a pack. A deployed service is given these and no others."""

from collections.abc import Iterable, Iterator

from planbus.core.pack import Pack
from planbus.core.pack.knowledge import Matching
from planbus.environment import addresses, credentials, variables
from planbus.tools.checks import reachable

STORAGE = {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}
"""For knowledge bases on S3."""


def of_agent(pack: Pack, name: str) -> set[str]:
    agent = pack.agents[name]
    tools = [pack.tools[tool] for tool in reachable(agent, pack)]
    matchings = [
        *(pack.knowledge[search.base] for search in agent.searches),
        pack.tool_recall if agent.kind == "model" and tools else None,
        pack.memory if agent.memory else None,
    ]
    return set[str]().union(
        _of_models(pack, [agent.model or pack.default_model] if agent.kind == "model" else []),
        *_of_encoders(pack, matchings),
        *map(credentials, tools),
        *map(addresses, tools),
        STORAGE if agent.searches else (),
    )


def of_role(pack: Pack, name: str) -> set[str]:
    role = pack.planner_role if name == "planner" else getattr(pack, name)
    return _of_models(pack, [role.model] if role else [])


def of_gateway(pack: Pack) -> set[str]:
    """It checks webhooks, and indexes documents."""
    bases = pack.knowledge.values()
    return {webhook.secret_env for webhook in pack.webhooks.values()}.union(
        _of_models(pack, [base.summarizer for base in bases]), *_of_encoders(pack, bases), STORAGE if bases else ()
    )


def _of_encoders(pack: Pack, matchings: Iterable[Matching | None]) -> Iterator[set[str]]:
    for matching in filter(None, matchings):
        for encoder in filter(None, (matching.embedder, matching.reranker)):
            yield variables(encoder.local) | _of_models(pack, [encoder.model])


def _of_models(pack: Pack, names: list[str | None]) -> set[str]:
    found: set[str] = set()
    for name in names:
        if name:
            model = pack.models[name]
            found |= {model.api_key_env, *variables(model.model, model.base_url)}
            found |= set() if model.base_url else {"OPENAI_BASE_URL"}
            names += [model.fallback] if model.fallback not in names else []
    return found
