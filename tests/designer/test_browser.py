"""The designer in real Chromium."""

import re

from playwright.sync_api import expect

from planbus.core import facts
from planbus.memory import Memories
from planbus.pack.loading import load_pack
from tests.console.browsing import press, visit
from tests.designer.support import API

MARKUP = '<img src=x onerror="document.title=1"></script>'


def field(within, label):
    return within.get_by_label(label, exact=True)


def ready(page):
    """The page's scripts write the status, and they may run after it has loaded."""
    expect(page.locator("#status")).not_to_be_empty()
    return page


def follow(page, link):
    with page.expect_navigation():
        page.get_by_role("link", name=link).first.click()
    ready(page)


def create(page, button, name):
    press(ready(page), button)
    field(page.get_by_role("dialog"), "Name").fill(name)
    with page.expect_navigation():
        press(page.get_by_role("dialog"), "Create")
    ready(page)


def node(page, name):
    return page.locator(f'.step[data-id="{name}"]')


def drag(page, source, x, y):
    source.hover()
    page.mouse.down()
    page.mouse.move(x, y, steps=2)
    page.mouse.up()


def drop(page, kind, x, y):
    stage = page.locator("#stage").bounding_box()
    drag(page, page.locator(f'#palette [data-kind="{kind}"]').first, stage["x"] + x, stage["y"] + y)
    expect(page.locator("#inspector h2")).to_have_text(kind)


def connect(page, source, port, target):
    box = node(page, target).bounding_box()
    drag(page, node(page, source).locator(f'[data-port="{port}"]'), box["x"] + 30, box["y"] + 20)


def publish(page, note=""):
    page.click("#publish")
    field(page, "What changed, and why").fill(note)
    press(page.get_by_role("dialog"), "Publish")
    expect(page.locator("#status")).to_have_text("Published")


def drafted(page):
    expect(page.locator("#status")).to_have_text("Draft saved")
    return page.request.get(f"{API}/shop").json()["document"]


def test_a_playbook_is_dragged_together_tested_published_and_run(page, served):
    page.goto("/console/designer/shop/canvas")
    create(page, "New playbook", "claim")
    inspector = page.locator("#inspector")
    expect(page.locator("#invitation")).to_be_visible()
    for _ in range(3):
        press(page, "Zoom out")

    drop(page, "tool", 200, 80)
    field(inspector, "order_id").fill("{{ context.order }}")
    drop(page, "condition", 200, 180)
    field(inspector, "Test").fill("results.tool.output.data.amount > 500")
    expect(page.locator("#found")).to_contain_text("'tool', which is not one of its dependencies")
    expect(node(page, "condition")).to_have_accessible_name("condition, Condition, 1 problem")
    connect(page, "tool", "out", "condition")
    expect(page.locator("#found")).to_contain_text("finds no problem")

    drop(page, "loop", 200, 500)
    connect(page, "tool", "out", "loop")
    field(inspector, "Insert into List").select_option("results.tool.output.data")
    field(inspector, "List").fill("results.tool.output.data.items")
    drop(page, "model", 400, 500)
    connect(page, "loop", "each", "model")
    field(inspector, "User prompt").fill("Is {{ item }} fragile?")
    drop(page, "code", 400, 280)
    field(inspector, "Expression").fill("'refund at once'")
    connect(page, "condition", "false", "code")
    drop(page, "person", 400, 180)
    field(inspector, "Question").fill("Refund this order?")
    field(inspector, "Answers to choose from").fill("refund, refuse")
    page.keyboard.press("Enter")
    connect(page, "condition", "true", "person")

    press(page, "Test run")
    field(inspector, "order").fill("A17")
    field(inspector, "What person answers").fill("refuse")
    press(inspector, "Run")
    expect(inspector.locator(".result")).to_contain_text("Conclusion refuse")
    expect(node(page, "code")).to_have_attribute("data-state", "SKIPPED")
    asked = {request.messages[-1]["content"] for request in served.models.requests}
    assert {"Is tea fragile?", "Is cups fragile?"} <= asked
    assert "claim" not in served.site.pack("shop").tasks

    publish(page, "Large claims go to a person")
    assert load_pack(served.file).pack == served.site.pack("shop")
    assert "objective: Say hello.}   # the only step" in served.file.read_text()
    waiting = served.call(served.run({"task_id": "t", "task_type": "claim", "context": {"order": "B9"}}))
    assert [ticket["reason"] for ticket in waiting["tickets"]] == ["Refund this order?"]
    ended = served.call(served.answer(facts.Resolved, how="answer", result=facts.Result("refund", 1.0)))
    assert (ended["state"], ended["conclusion"]) == ("SUCCEEDED", "refund")
    assert ("GET", "/orders/B9", "Bearer shop-key-4711") in served.shop.seen

    place = node(page, "person").evaluate("node => node.style.translate")
    page.reload()
    expect(node(page, "condition")).to_have_accessible_name("condition, Condition")
    assert node(page, "person").evaluate("node => node.style.translate") == place


def test_the_keyboard_adds_renames_deletes_and_undoes(page):
    page.goto("/console/designer/shop/canvas?name=greet")
    inspector = page.locator("#inspector")
    node(page, "hello").press("Enter")
    for kind in ("condition", "code"):
        page.locator(f'#palette [data-kind="{kind}"]').first.press("Enter")
    field(inspector, "Insert into Expression").select_option("results.hello.conclusion")
    node(page, "condition").press("Enter")
    inspector.get_by_role("button", name="Rename").press("Enter")
    page.keyboard.type("是否")
    page.keyboard.press("Enter")
    expect(node(page, "是否")).to_be_visible()
    pack = drafted(page)
    last = pack["tasks"]["greet"]["playbook"][-1]
    assert (last["dependencies"], last["when"]) == (["是否", "hello"], "results['是否'].conclusion == 'true'")
    assert pack["agents"]["是否"] == {"expression": "true"}

    node(page, "是否").press("Delete")
    after = drafted(page)
    assert "是否" not in after["agents"]
    assert "when" not in after["tasks"]["greet"]["playbook"][-1]
    page.keyboard.press("Control+z")
    assert drafted(page) == pack


def test_an_uploaded_sheet_gives_a_cited_answer(page, served):
    page.goto("/console/designer/shop/knowledge")
    create(page, "New knowledge base", "help")
    rows = f"Question;Answer\r\nHow long do refunds take?;Five days. {MARKUP}\r\nDo you ship abroad?;To the EU.\r\n"
    files = [("faq.csv", rows.encode("utf-8-sig")), ("broken.xlsx", b"no sheet")]
    page.set_input_files(".drop input", [{"name": name, "mimeType": "", "buffer": body} for name, body in files])
    expect(page.locator(".documents tbody tr")).to_have_text([re.compile(r"faq\.csv2")])
    expect(page.locator(".notes")).to_contain_text("broken.xlsx")

    side = page.locator("#side")
    field(side, "Question").fill("reimbursements")
    press(side, "Search")
    expect(side).to_contain_text("Nothing is relevant enough")
    press(page, "Settings")
    field(page, "Synonyms: Term").fill("refunds")
    field(page, "Synonyms: Others, with commas").first.fill("reimbursements")
    press(side, "Search")
    expect(side.locator(".passage b")).to_have_text(["How long do refunds take?"])
    press(side, "Get an answer")
    expect(side.locator(".answer")).to_have_text(re.compile(r"Five days\. <img .*</script> \[1\]"))
    expect(side.get_by_label("Sources")).to_contain_text("faq.csv")

    follow(page, "Canvas")
    create(page, "New playbook", "question")
    press(page.locator("#palette"), "Retrieval")
    field(page, "Query").fill("{{ context.message }}")
    press(page.locator("#palette"), "Model")
    publish(page)
    task = {"task_id": "q", "task_type": "question", "context": {"message": "Do you ship abroad?"}}
    output = served.call(served.run(task))["output"]
    assert (output["text"], output["citations"][0]["document"]) == ("To the EU. [1]", "faq.csv")


def test_a_test_call_shows_a_tool_s_three_faces_and_a_host_that_is_not_allowed_is_not_saved(page, served):
    page.goto("/console/designer/shop/tools?name=order")
    press(page, "For the front end")
    field(page, "Shown as").select_option("table")
    side = page.locator("#side")
    field(side, "order_id").fill("007")
    press(side, "Call")
    expect(side.locator("td")).to_have_text(["007", "640", "tea, cups"])
    expect(side).to_contain_text(f"GET {served.shop.url}/orders/007")
    expect(side).to_contain_text("asked_with")
    assert "shop-key-4711" not in page.content()

    press(page, "For the back end")
    field(page, "URL").fill("https://elsewhere.invalid/orders")
    expect(page.locator("#status")).to_have_text("Not saved")
    expect(page.locator(".field", has=field(page, "URL"))).to_contain_text(
        "has not allowed 'https://elsewhere.invalid'"
    )
    field(page, "URL").fill(served.shop.url + "/v2/{order_id}")
    assert drafted(page)["tools"]["order"]["http"]["url"] == served.shop.url + "/v2/{order_id}"


def test_an_agent_is_written_and_tried_and_a_rename_follows_it_everywhere(page, served):
    page.goto("/console/designer/shop/agents")
    create(page, "New agent", "writer")
    field(page, "System prompt").fill("You write to buyers.")
    field(page, "Turns of history").fill("3")
    field(page, "User prompt").fill("Thank {{ context.name }}.")
    page.get_by_role("checkbox", name="order").check()
    field(page, "Fill from a sample").select_option(label="ada")
    press(page, "Run")
    expect(page.locator(".answer")).to_have_text("Re: Thank Ada.")
    assert served.models.requests[-1].messages[0]["content"].startswith("You write to buyers.")
    assert drafted(page)["agents"]["writer"]["fields"] == ["history", "name"]

    follow(page, "greeter")
    press(page, "Rename")
    field(page.get_by_role("dialog"), "Name").fill("host")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert drafted(page)["tasks"]["greet"]["playbook"][0]["agent_type"] == "host"


def test_yaml_is_checked_as_it_is_typed_and_a_revision_is_compared_and_rolled_back(page, served):
    before = served.file.read_text()
    page.goto("/console/designer/shop/yaml")
    ready(page).fill("#source", before.replace("fields: [name]", "feilds: [name]"))
    expect(page.locator("#found")).to_contain_text("did you mean 'fields'?")
    page.fill("#source", before.replace("Say hello.", "Say good day."))
    with page.expect_navigation():
        publish(page, MARKUP)

    follow(page, "Revisions")
    expect(page.locator(".entries a").first).to_contain_text(MARKUP)
    expect(page.locator("ins")).to_have_text([re.compile("Say good day")])
    follow(page, "Applied from a file")
    press(page, "Roll back to this")
    press(page.get_by_role("dialog"), "Roll back")
    expect(page.locator(".entries a").first).to_contain_text("Rolled back to")
    assert served.file.read_text() == before


def test_a_memory_is_shown_as_text_and_erased(page, served):
    memories = Memories(served.space.store, "shop", "ada")
    for text in ("Likes tea.", MARKUP):
        served.call(memories.add(text, 1))
    page.goto("/console/designer/shop/memory")
    press(ready(page).get_by_role("row", name=MARKUP), "Erase")
    press(page.get_by_role("dialog"), "Erase")
    expect(page.locator("td .text")).to_have_text(["Likes tea."])
    assert [memory.text for memory in served.call(memories.list())] == ["Likes tea."]


def test_a_new_pack_gets_a_model_and_its_pages_fit_a_phone_in_chinese(browser, served):
    with visit(browser, served.url, served.editor, phone=True, language="zh", dark=True) as page:
        page.goto("/console/designer")
        page.evaluate(
            "import('/console/designer-static/pages/packs.js').then(() => import('/console/static/shell.js'))"
        )
        press(page, "新建应用包")
        field(page, "描述").fill(MARKUP)
        page.fill("[name=name]", "fresh")
        with page.expect_navigation():
            press(page, "创建")
        follow(page, "模型")
        press(page, "新建模型")
        field(page, "名称").fill("main")
        field(page, "在服务器上的名称").fill("small")
        with page.expect_navigation():
            press(page, "创建")
        expect(field(page, "服务器")).to_have_value(served.models.url)
        for address in ("fresh/models", "fresh/settings", "shop/tasks", "shop/canvas?name=greet#hello"):
            page.goto(f"/console/designer/{address}")
            expect(page.locator(".field").first).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth <= 375"), address
