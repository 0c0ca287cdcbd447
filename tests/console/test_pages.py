"""What people do in the console, in a real browser."""

import msgspec
from playwright.sync_api import expect

from planbus.canary.releases import Releases
from planbus.core.plans import Usage
from planbus.evals.measures import summarize
from planbus.evals.reports import Report, Scored
from planbus_services.gateway.console.formats import link
from tests.console.browsing import press, visit
from tests.console.shop import MARKUP, stayed_text, task
from tests.support.packs import step, traced


def start(shop, *arguments, **context):
    return shop.call(shop.run(task(*arguments, **context)))


def ended(shop, task_id):
    return shop.call(shop.wait(task_id))[0]


def answer(page, label):
    with page.expect_response("**/v1/tasks/*/*") as answered:
        press(page, label)
    assert answered.value.ok, answered.value.text()


def test_each_list_says_so_when_it_is_empty(shop):
    for path in ("tasks", "inbox", "operations/usage", "operations/canaries", "operations/evals"):
        assert 'class="empty"' in shop.call(shop.http.get(f"/console/{path}")).text, path


def test_a_plan_is_edited_and_approved(shop, page):
    start(shop, "refund", "refund")
    page.goto(link("inbox", id="refund"))
    expect(page.locator("#step-pay")).to_contain_text("refund · writes")
    expect(page.locator("#step-pay")).to_contain_text("phone · sensitive")
    page.get_by_role("link", name="Edit the plan").click()

    page.locator(".node[data-id=parcel]").click()
    press(page, "Remove the subtask")
    press(page, "Add a subtask")
    page.locator("#add [name=id]").fill("photos")
    press(page, "Add")
    page.get_by_label("Objective").fill("Look at the photos.")
    page.locator(".node[data-id=pay]").click()
    page.get_by_role("checkbox", name="photos").check()
    expect(page.locator(".diff del").first).to_have_text("parcel:")
    press(page, "Save the plan")

    expect(page.locator("text-diff ins").filter(has_text="Look at the photos.")).to_be_visible()
    assert traced(shop.folder) == []
    page.get_by_label("Note").fill("Agreed by phone.")
    answer(page, "Approve")
    outcome = ended(shop, "refund")
    assert (outcome["state"], traced(shop.folder)) == ("SUCCEEDED", ["refund A17 42.9"])
    assert {subtask["subtask_id"] for subtask in outcome["subtasks"]} == {"order", "photos", "pay"}

    page.goto(link("task", id="refund", subtask="pay"))
    expect(page.locator("#people")).to_contain_text("Agreed by phone.")
    expect(page.locator("#calls summary")).to_contain_text("refund")
    page.get_by_role("link", name="Planner").click()
    page.locator("#calls summary").filter(has_text="strong").first.click()
    expect(page.locator("#calls")).to_contain_text("Refund the buyer in full.")
    assert "202-555-0143" not in page.content()
    page.get_by_role("link", name="Show sensitive values").click()
    expect(page.locator("#context")).to_contain_text("202-555-0143")


def test_a_plan_that_changed_while_it_was_read_is_not_approved(shop, page):
    seen = start(shop, "stale", "refund")
    page.goto(link("inbox", id="stale"))
    change = {"plan_hash": seen["plan_hash"], "put": [step("more", "payer")]}
    assert shop.call(shop.http.post("/v1/tasks/stale/edit", json=change)).status_code == 200
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("the plan has changed")
    assert shop.view("stale")["state"] == "WAITING_APPROVAL"


def test_a_conflict_is_resolved_by_keyboard_with_the_evidence_side_by_side(shop, page):
    start(shop, "conflict", "dispute")
    page.goto(link("inbox", id="conflict"))
    left, right = (page.get_by_text(words).last.bounding_box() for words in ("damage scan", "Rule 4.2"))
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]
    page.get_by_role("radio", name="buyer").focus()
    with page.expect_response("**/resolve"):
        for key in ("ArrowRight", "Tab", "Tab", "Enter"):
            page.keyboard.press(key)
    assert ended(shop, "conflict")["conclusion"] == "seller"
    expect(page.locator("#task-conflict")).to_have_count(0)


def test_a_review_is_drawn_after_the_results_that_it_weighs(shop, page):
    start(shop, "reviewed", "reviewed")
    page.goto(link("task", id="reviewed"))
    rules, review = (page.locator(f".node[data-id={name}]").bounding_box() for name in ("rules", "review"))
    assert rules["x"] < review["x"]
    press(page, "Cancel the task")
    press(page.get_by_role("dialog"), "Cancel the task")
    expect(page.locator("#summary .state")).to_have_text("Terminated")


def test_a_person_writes_the_plan_that_the_planner_could_not(shop, page):
    start(shop, "unplanned", "unplanned")
    page.goto(link("inbox", id="unplanned"))
    page.get_by_role("link", name="Write the plan").click()
    press(page, "Add a subtask")
    page.locator("#add [name=id]").fill("mine")
    press(page, "Add")
    page.get_by_label("Objective").fill("Check it all.")
    press(page, "Save the plan")
    expect(page.get_by_role("alert")).to_contain_text("payer")
    page.locator(".node[data-id=pay]").click()
    press(page, "Remove the subtask")
    press(page, "Save the plan")
    expect(page.locator(".node[data-id=mine]")).to_have_attribute("data-state", "SUCCEEDED")


def test_a_person_says_what_became_of_an_unknown_write(shop, page):
    start(shop, "unknown", "notice")
    page.goto(link("inbox", id="unknown"))
    page.get_by_label("What it answered").fill('{"number": "L-7"}')
    answer(page, "It was made")
    assert ended(shop, "unknown")["conclusion"] == "L-7"


def test_a_task_is_submitted_and_its_graph_follows_it(shop, page):
    page.goto("/console/submit")
    page.get_by_label("Type").first.select_option(label="slow")
    expect(page.locator("aside.card h2")).to_have_text("slow")
    page.get_by_label("Task ID").fill("live")
    page.get_by_label("Context").fill("{oops}")
    press(page, "Submit")
    expect(page.get_by_role("alert")).to_contain_text("Context is not valid JSON")
    page.get_by_label("Context").fill('{"order_id": 12345678901234567890}')
    press(page, "Submit")
    expect(page.locator("#waits")).to_contain_text("(subtask first) is working")
    expect(page.locator("#context")).to_contain_text("12345678901234567890")
    page.locator(".node[data-id=second]").click()
    expect(page.locator("#panel")).to_contain_text("Waits for")
    (shop.folder / "live").touch()
    expect(page.locator(".node[data-state=SUCCEEDED]")).to_have_count(2)
    expect(page.locator(".node[data-id=second]")).to_be_focused()
    expect(page.locator("#outcome")).to_contain_text("checked")


def test_a_graph_of_200_subtasks_can_be_read_searched_and_walked(shop, page):
    start(shop, "wide", "wide")
    page.goto(link("task", id="wide"))
    expect(page.locator(".node")).to_have_count(200)
    assert page.locator(".node").first.bounding_box()["height"] >= 18
    page.get_by_label("Find a subtask").fill("part-187")
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_have_text("part-187")
    page.locator("plan-graph").scroll_into_view_if_needed()
    expect(page.locator(".node[data-id=part-187]")).to_be_in_viewport()
    page.locator(".node[data-id=part-187]").press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_have_text("part-188")
    press(page, "Show it all")
    assert page.locator(".viewport").evaluate("view => view.scrollWidth <= view.clientWidth")


def test_markup_in_a_task_or_a_models_answer_stays_text(shop, page):
    name = f"a/b?c#{MARKUP}"
    start(shop, name, "ruling", claim=MARKUP, **{MARKUP: [MARKUP]})
    for address in (link("tasks", q=MARKUP[:10]), link("edit", id=name), link("task", id=name), link("inbox", id=name)):
        page.goto(address)
        stayed_text(page)
    expect(page.locator("pre").last).to_have_text(f"I am not sure. {MARKUP}")
    page.get_by_label("Your conclusion").fill("carrier")
    answer(page, "Decide")
    assert ended(shop, name)["conclusion"] == "carrier"


def test_a_failed_task_is_found_and_retried(shop, page):
    start(shop, "unlucky", "broken", claim="A walrus ate it.")
    start(shop, "other", "broken")
    page.goto(link("tasks", state="failed"))
    page.keyboard.press("/")
    page.keyboard.type("WALRUS")
    expect(page.locator("tbody a")).to_have_text(["unlucky"])
    page.locator("tbody a").click()
    press(page, "Retry")
    press(page.get_by_role("dialog"), "Retry")
    expect(page.locator("h1")).to_have_text("unlucky-retry-1")


def test_a_new_token_signs_in_with_its_role_until_it_is_revoked(shop, browser, page):
    start(shop, "watched", "dispute")
    page.goto("/console/tokens")
    press(page, "New token")
    page.get_by_role("textbox", name="Name").fill("ana")
    press(page, "Create")
    expect(page.locator("#made pre")).to_contain_text("pb_")
    with visit(browser, shop.url) as theirs:
        theirs.goto(link("inbox", id="watched"))
        theirs.get_by_label("Token").fill(page.locator("#made pre").inner_text())
        theirs.keyboard.press("Enter")
        expect(theirs.get_by_text("Only an approver can answer this.")).to_be_visible()
        press(page, "Close")
        press(page, "Revoke")
        press(page.get_by_role("dialog"), "Revoke")
        expect(page.locator("tbody tr")).to_have_count(1)
        assert theirs.reload().status == 401


def test_operations_shows_usage_dead_letters_evals_and_canaries(shop, page):
    shop.call(shop.run(task("lost", "nonsense")))
    start(shop, "costly", "ruling")
    page.goto("/console/operations")
    expect(page.get_by_role("row", name="model:judge")).to_contain_text("Up")
    page.get_by_role("link", name="Usage").click()
    expect(page.locator("planbus-chart svg")).to_have_count(4)
    page.get_by_role("link", name="Dead letters").click()
    press(page, "Submit again")
    expect(page.locator("#toasts")).to_contain_text("unknown task type 'nonsense'")

    case = Scored("case-1", "dispute", "buyer", "seller", False, MARKUP, 5, Usage(), [])
    report = Report("shop", "r1", summarize([], []), {"buyer": {"seller": 1}}, [case], problems=["too few passed"])
    (shop.folder / "reports").mkdir()
    (shop.folder / "reports/nightly.json").write_bytes(msgspec.json.encode(report))
    page.get_by_role("link", name="Evals").click()
    expect(page.get_by_text("too few passed")).to_be_visible()
    stayed_text(page)

    candidate = shop.site.pack("shop").model_copy(update={"description": "Changed."})
    shop.call(Releases(shop.space, "ana").start(candidate, "slow", shadow=False, single_agent="", percent=10))
    page.get_by_role("link", name="Canaries").click()
    page.get_by_label("Share of new tasks").fill("25")
    press(page, "Change the share")
    expect(page.locator(".figures")).to_contain_text("25%")
    press(page, "Roll back")
    press(page.get_by_role("dialog"), "Roll back")
    expect(page.locator(".card .state")).to_have_text("Rolled back")


def test_pages_fit_a_phone_in_chinese_and_keep_the_chosen_theme(shop, browser):
    start(shop, "small", "refund")
    with visit(browser, shop.url, shop.admin, phone=True, language="zh-CN") as page:
        page.goto("/console")
        press(page, "切换深浅色")
        for path in ("operations/usage", "edit?id=small", "task?id=small", "tasks", "inbox?id=small"):
            page.goto(f"/console/{path}")
            assert page.evaluate("document.documentElement.scrollWidth") == 375, path
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")
        expect(page.get_by_text("这些智能体可以执行写操作：payer")).to_be_visible()
        press(page, "English")
        expect(page.locator("h1")).to_have_text("Inbox")
