"""What an editor may put in a pack. Nothing here is ever called: the hosts do not exist."""

import pytest

from planbus.errors import PlanbusError
from planbus.pack.editing.changes import changed
from planbus.pack.editing.guard import Allowance, EditorSettings
from planbus.pack.editing.outline import read
from planbus.pack.editing.review import UnfitError, fit_to_run, pack_in
from planbus.pack.editing.writing import as_block
from planbus_packs import bundled
from tests.designer.support import PACK

SHOP = "https://shop.invalid"
TEXT = PACK.replace("SHOP_URL", SHOP).replace("MODEL_URL", "https://models.invalid/v1")
URL, HEADERS = "tools.order.http.url", "tools.order.http.headers"


def edit(key, value, allow="", neighbours=()):
    text = as_block(changed(read(TEXT)[0], key.split("."), value))
    return fit_to_run(text, "shop", Allowance(pack_in(TEXT), neighbours, EditorSettings(editor_allow=allow).grants()))


REFUSED = {
    "another host": (URL, "https://other.invalid/orders"),
    "another port": (URL, SHOP + ":8443/orders"),
    "another scheme": (URL, "http://shop.invalid/orders"),
    "a longer name": (URL, SHOP + ".other.invalid/orders"),
    "a user before the host": (URL, SHOP + "@other.invalid/orders"),
    "a backslash": (URL, SHOP + "\\@other.invalid/orders"),
    "an argument in the host": (URL, SHOP + "{order_id}/orders"),
    "a variable as the host": (URL, "${OTHER_URL}/orders"),
    "a model's host": (URL, "https://models.invalid/v1/models"),
    "a secret in the path": (URL, SHOP + "/${OTHER_KEY}"),
    "another secret in a header": (HEADERS, {"Authorization": "${OTHER_KEY}"}),
    "a secret in another's default": (HEADERS, {"Authorization": "${SHOP_KEY:-${OTHER_KEY}}"}),
    "its own secret in a new place": ("tools.refund.http.body", {"note": {"text": "${SHOP_KEY}"}}),
    "a secret in the query": ("tools.order.http.query", {"q": "${MODEL_KEY}"}),
    "a header that routes": (HEADERS, {"X-Forwarded-Host": "other.invalid"}),
    "more of the environment": ("tools.order.env", ["OTHER_KEY"]),
    "a write called a read": ("tools.refund.effect", "read"),
    "a write copied as a read": (
        "tools.peek",
        {"effect": "read", "http": {"method": "POST", "url": SHOP + "/refunds"}},
    ),
    "a command": ("tools.new", {"mcp": {"command": ["true"]}}),
    "an MCP server elsewhere": ("tools.new", {"mcp": {"url": "https://other.invalid/mcp"}}),
    "a library's function": ("agents.greeter.call", "os:getcwd"),
    "a function that the pack never named": ("agents.greeter.call", "agents:unlisted"),
    "an agent's function as a tool": ("tools.new", {"call": "agents:greet"}),
    "a model elsewhere": ("models.small.base_url", "https://other.invalid/v1"),
    "a model at the default host": ("models.new", {"model": "m"}),
    "another key for a model": ("models.small.api_key_env", "SHOP_KEY"),
    "a secret as a model's name": ("models.small.model", "${SHOP_KEY}"),
    "a file": ("knowledge.help", {"documents": ["agents.py"]}),
    "a model to download": ("knowledge.help", {"embedder": {"local": "someone/model"}}),
    "one for memory": ("memory", {"reranker": {"local": "someone/model"}}),
    "a webhook's secret": ("webhooks.new", {"source": "github", "secret_env": "SHOP_KEY", "task_type": "greet"}),
    "another pack's name": ("name", "other"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_an_editor_cannot_reach_past_what_the_operator_allowed(case):
    with pytest.raises(UnfitError) as refused:
        edit(*REFUSED[case])
    assert {remark.level for remark in refused.value.remarks} == {"refusal"}


def test_what_the_operator_s_own_revision_reaches_can_be_used_anew():
    tool = {
        "effect": "read",
        "http": {"url": "https://SHOP.invalid/stock", "headers": {"authorization": "${SHOP_KEY}"}},
    }
    assert "stock" in edit("tools.stock", tool).tools
    assert edit("agents.second", {"call": "agents:greet"}).agents["second"].kind == "function"
    assert edit("models.small.model", "large").models["small"].model == "large"


def test_keys_that_reach_nothing_are_the_editor_s():
    assert edit("tool_recall", {"always": ["order"]}).tool_recall.always == ["order"]
    agent = {"prompt": "${OTHER_KEY}", "conclusions": ["a"], "output": {"type": "object"}}
    assert edit("agents.new", agent).agents["new"].output == {"type": "object"}
    with pytest.raises(UnfitError, match="not a JSON Schema"):
        edit("agents.new", {"output": {"$ref": "https://other.invalid/schema"}})


def test_the_setting_pairs_each_secret_with_its_own_host():
    allow = "https://crm.invalid=CRM_KEY, https://open.invalid local:our/embedder"
    crm = {"url": "https://crm.invalid/a", "query": {"key": "${CRM_KEY}"}}
    assert edit("tools.order.http", crm, allow).tools["order"].http.url == crm["url"]
    assert edit("memory", {"embedder": {"local": "our/embedder"}}, allow).memory.embedder
    keyless = {"model": "m", "base_url": "https://open.invalid/v1"}
    assert "new" in edit("models.new", keyless | {"api_key_env": "PLANBUS_NO_KEY"}, allow).models
    with pytest.raises(UnfitError, match=r"OPENAI_API_KEY to go to https://open\.invalid"):
        edit("models.new", keyless, allow)
    with pytest.raises(UnfitError, match=r"CRM_KEY to go to https://open\.invalid"):
        edit("tools.order.http", crm | {"url": "https://open.invalid/a"}, allow)


@pytest.mark.parametrize("entry", ["crm.invalid", "https://crm.invalid/api", "https://crm.invalid=1", "*"])
def test_a_mistake_in_the_setting_says_how_to_write_it(entry):
    with pytest.raises(PlanbusError, match="write each entry as https://HOST"):
        EditorSettings(editor_allow=entry).grants()


def test_another_pack_of_the_space_lends_its_models_and_not_its_tools():
    other = pack_in(TEXT.replace(".invalid", ".other.invalid"))
    assert "new" in edit("models.new", other.models["small"].model_dump(), neighbours=[other]).models
    with pytest.raises(UnfitError, match="has not allowed"):
        edit(URL, other.tools["order"].http.url, neighbours=[other])


def test_an_expression_is_cel_and_yaml_builds_no_object():
    with pytest.raises(UnfitError, match="not valid CEL"):
        edit("agents.new", {"expression": "import os"})
    with pytest.raises(UnfitError, match="not valid YAML"):
        pack_in("name: !!python/object/apply:os.getcwd []")


@pytest.mark.parametrize("name", bundled())
def test_an_editor_may_keep_all_that_a_bundled_pack_has(name):
    text = (bundled()[name] / "pack.yaml").read_text("utf-8")
    assert fit_to_run(text, name, Allowance(pack_in(text))).name == name
