"""Finds and books the nearest free meeting room, and invites people."""
