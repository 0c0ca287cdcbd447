"""What auditors do with history: export it, verify it, replay it, count it, and refill the SQL store from it."""
