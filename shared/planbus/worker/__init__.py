"""The runtime that the planner, validator, summarizer and every sub-agent share."""
