"""planbus: plan-mode multi-agent work as event-driven services on Kafka."""

from planbus.backend import Backend
from planbus.core.plans import ExecutionPlan, Result, SubTask
from planbus.errors import DependencyError, NoEmbedderError, PlanbusError, ToolError
from planbus.knowledge.hits import Hit
from planbus.step import Step

__all__ = [
    "Backend",
    "DependencyError",
    "ExecutionPlan",
    "Hit",
    "NoEmbedderError",
    "PlanbusError",
    "Result",
    "Step",
    "SubTask",
    "ToolError",
]
