"""planbus: plan-mode multi-agent work as event-driven services on Kafka."""

from planbus.core.plans import ExecutionPlan, Result, SubTask
from planbus.errors import DependencyError, PlanbusError, ToolError
from planbus.step import Step

__all__ = ["DependencyError", "ExecutionPlan", "PlanbusError", "Result", "Step", "SubTask", "ToolError"]
