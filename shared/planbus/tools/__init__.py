"""The tools that sub-agents call."""
