"""Editing a pack from a browser: its text, what an editor may put in it, its drafts and its publications."""
