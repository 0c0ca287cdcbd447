"""The machine: `decide(task, fact)` updates a task, and says what follows from that."""

from planbus.core.machine.decision import Decision, Order, Revisions, Transition
from planbus.core.machine.dispatch import decide, new_task

__all__ = ["Decision", "Order", "Revisions", "Transition", "decide", "new_task"]
