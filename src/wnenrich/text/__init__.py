"""Tokens, tags and answer spans."""
