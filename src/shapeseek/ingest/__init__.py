"""Changing what an index holds: find what changed, have it described, and commit it."""
