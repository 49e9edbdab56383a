"""SQLite holds the truth; everything else in an index's folder is derived and can be rebuilt."""
