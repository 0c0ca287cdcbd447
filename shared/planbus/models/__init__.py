"""Calling models, through any OpenAI-compatible server."""
