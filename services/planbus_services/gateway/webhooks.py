"""Deliveries from GitHub and GitLab. The sender's signature stands in for a token."""

from fastapi import HTTPException, Request, Response

from planbus import webhooks
from planbus_services.gateway.routing import api
from planbus_services.gateway.site import Site
from planbus_services.gateway.submitting import publish

router = api("tasks")


@router.post("/webhooks/{pack:text}/{name:text}", status_code=202, openapi_extra={"security": []})
async def take_delivery(pack: str, name: str, request: Request, response: Response) -> dict[str, str]:
    """Start the task that a pack's webhook declares. An event that brings no new code gets 200 and `ignored`."""
    site: Site = request.app.state.site
    found = site.packs().get(pack)
    if found is None or name not in found.webhooks:  # and a stranger is not told which packs there are
        raise HTTPException(401, "no webhook takes this delivery; declare one under the pack's `webhooks`")
    try:
        answer = webhooks.receive(found, name, request.headers, await request.body())
    except webhooks.Refused as refusal:
        raise HTTPException(refusal.status, str(refusal)) from None
    if answer.task is None:
        response.status_code = 200
        return {"ignored": answer.ignored}
    return {"task_id": (await publish(site, answer.task))[0].task_id}
