"""A file to its channels: read and drawn in worker processes, encoded in threads."""
