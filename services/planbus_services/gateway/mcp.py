"""The Model Context Protocol's endpoint, through which other agents call packs."""

from fastapi import Response

from planbus_services.gateway.access import Submitter
from planbus_services.gateway.routing import api

router = api("compatible")


@router.post("/mcp", include_in_schema=False)
async def answer_mcp(caller: Submitter, pack: str | None = None) -> Response:
    from planbus_services.gateway.mcp_tools import Exchange  # the protocol's library takes a second to import

    return Exchange(caller, {pack: caller.site.pack(pack)} if pack else caller.site.packs())
