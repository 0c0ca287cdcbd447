"""Under `planbus up`, where each agent is a process that holds only its own secrets."""

import secrets

import httpx2

from planbus.pack.loading import load_pack
from tests.designer.support import SECRETS, Editing, shop_server, write_pack
from tests.support.commands import up


async def test_a_draft_is_tried_and_its_new_agent_gets_a_process_once_it_is_published(kafka, redis, tmp_path):
    servers = {"PLANBUS_KAFKA": kafka.address, "PLANBUS_REDIS": redis.address, "PLANBUS_SPACE": secrets.token_hex(4)}
    env = SECRETS | servers | {"PLANBUS_PARTITIONS": 1}
    with shop_server() as shop, up(tmp_path / "data", write_pack(tmp_path / "shop", shop.url), env=env) as state:
        headers = {"Authorization": f"Bearer {state()['token']}"}
        async with httpx2.AsyncClient(
            base_url=state()["gateway"], headers=headers, timeout=120, trust_env=False
        ) as http:
            draft, look = Editing(http), {"tool": "order", "fields": ["order_id"]}
            await draft.set("agents.greeter", look)  # whose process is running, without the tool's secret
            assert (await draft.run(task_type="greet", context={"order_id": "A1"}))["output"]["data"]["id"] == "A1"

            await draft.set("agents", {"look": look})
            await draft.set("tasks.greet.playbook", [{"subtask_id": "a", "agent_type": "look", "objective": ""}])
            revision = (await draft.publish())["revision"]
            task = {"task_id": "t", "task_type": "greet", "context": {"order_id": "A2"}}
            ended = (await http.post("/v1/tasks?wait=100", json=task)).json()
        assert (ended["state"], ended["revision"]) == ("SUCCEEDED", revision)
        assert shop.seen == [("GET", f"/orders/{order}", "Bearer shop-key-4711") for order in ("A1", "A2")]
        assert state()["processes"]["agent.look"]
    assert list(load_pack(tmp_path / "shop").pack.agents) == ["look"]
