"""The audit trail in SQL: every history record, and an index of tasks. The topics can refill all of it."""
