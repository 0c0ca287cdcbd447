"""Properties of the console's own algorithms."""

from hypothesis import given
from hypothesis import strategies as st

from planbus_services.gateway.console.reasons import reteller
from planbus_services.gateway.console.timeline import timeline


@given(st.text("ab {}();:\n", max_size=40))
def test_words_that_are_no_known_reason_are_shown_as_they_are(words):
    assert reteller("zh")(f"subtask 'x' failed: {words}") == f"子任务 'x' 失败：{words}"


moment = st.integers(-50, 10**7)


@given(st.lists(st.tuples(moment, st.none() | moment, st.none() | moment), max_size=8), st.integers(0, 10**7))
def test_every_bar_lies_on_the_timeline_whatever_the_clocks_say(moments, elapsed):
    names = ("queued_ms", "started_ms", "ended_ms")
    runs = [{"subtask_id": "s", "status": "done", **dict(zip(names, times, strict=True))} for times in moments]
    for lane in timeline(runs, elapsed).lanes:
        assert all(0 <= bar.left <= bar.left + bar.width <= 100.02 for bar in lane.bars)
