"""Find items: walk folders and archives, and group photos into view sets."""

from shapeseek.sources.walk import Found, Scan, is_gone, rescan, scan, stamp_of

__all__ = ["Found", "Scan", "is_gone", "rescan", "scan", "stamp_of"]
