"""The judges. They import nothing from planbus, and read only a pack and what the orchestrator publishes."""

from tests.simulation.checkers.auditor import Auditor
from tests.simulation.checkers.story import ViolationError, require

__all__ = ["Auditor", "ViolationError", "require"]
