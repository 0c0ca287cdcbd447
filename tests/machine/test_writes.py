from planbus.core.calls import write_hash
from tests.machine.driver import playbook, step


def refund(key, status="failed", **more):
    return {"key": key, "kind": "write", "name": "refund", "status": status, "input": key} | more


def test_tickets_answered_in_reverse_each_reach_their_own_subtask():
    task = playbook(*(step(name, agent="payer") for name in "abc"), approval="each_write")
    for name in "abc":
        task.reply(name, "Paused", write=refund(f"key-{name}"), reason="it needs approval")
    for name, ticket in zip("cba", reversed(task.tickets), strict=True):
        task.approve(ticket)
        assert list(task.open.pop(name)["writes"]["grants"]) == [f"key-{name}"]
        assert not task.open


def test_an_approval_is_used_once():
    task = playbook(step("a", agent="payer"), approval="each_write")
    task.reply("a", "Paused", write=refund("k"), reason="it needs approval")
    ticket = task.ticket
    task.approve(ticket)
    assert "is not open" in task.approve(ticket)
    assert task.runs_of("a") == 2


def test_a_rejected_write_is_remembered_for_the_whole_task():
    task = playbook(step("a", agent="payer"), step("b", "a", agent="payer"), approval="each_write")
    task.reply("a", "Paused", write=refund("k"), reason="it needs approval")
    task.act("Rejected", ticket_id=task.ticket["ticket_id"])
    resumed = task.open["a"]
    task.finish("a")
    assert resumed["rejected"] == task.open["b"]["rejected"] == [write_hash("refund", b'"k"')]


def test_a_retry_is_told_of_the_write_that_was_made():
    task = playbook(step("a", agent="payer"), approval="never")
    task.fail("a", "error", calls=[refund("k", "done")])
    task.wait(2)
    assert task.open["a"]["writes"]["made"]["k"]["status"] == "done"


def test_no_fallback_agent_takes_over_after_a_write():
    task = playbook(step("a", agent="payer"), approval="never")
    task.fail("a", calls=[refund("k", "done")])
    assert (task.state, task.runs_of("a")) == ("FAILED", 1)


def test_a_person_is_asked_about_an_unknown_write_unless_it_is_repeatable():
    task = playbook(step("a", agent="payer"), step("b", agent="payer"), approval="never")
    task.fail("a", "timeout", calls=[refund("ka", "unknown")])
    task.fail("b", "timeout", calls=[refund("kb", "unknown", repeatable=True)])
    task.wait(2)
    assert (list(task.open), task.ticket["kind"], task.ticket["subject"]) == (["b"], "unknown_write", "ka")
    task.resolve("applied")
    assert task.open["a"]["writes"]["made"]["ka"]["status"] == "done"


def test_after_a_loss_only_a_subtask_that_never_began_to_write_gets_the_new_epoch():
    task = playbook(step("a", agent="payer"), step("b", agent="payer"), approval="never")
    news = [bool(task.reply("a", "Progressed", writing=writing)) for writing in (False, True, True)]
    assert news == [True, True, False]
    for name in "ab":
        task.reply(name, "Paused", write=refund("k"), reason="", lost=True, epoch="new")
    assert [task.open[name]["writes"] for name in "ab"] == [{"epoch": "e1", "begun": True}, {"epoch": "new"}]
    assert not task.tickets
