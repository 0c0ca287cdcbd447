"""The chat component, on a page of the console."""

from fastapi import APIRouter, Request, Response

from planbus_services.gateway.access import Submitter
from planbus_services.gateway.console.rendering import show

router = APIRouter()


@router.get("/chat")
async def chat_page(request: Request, caller: Submitter, pack: str = "") -> Response:
    names = sorted(name for name, found in caller.site.packs().items() if found.chat)
    chosen = pack if pack in names else next(iter(names), None)
    origin = caller.site.settings.url or str(request.base_url).rstrip("/")
    return await show(request, caller, "chat", "chat.html", names=names, pack=chosen, origin=origin)
