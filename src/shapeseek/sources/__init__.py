"""Where the user's files are: walking folders and archives, and telling what is still there."""

from shapeseek.sources.walk import Found, Scan, scan

__all__ = ["Found", "Scan", "scan"]
