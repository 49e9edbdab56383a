"""How indexed items and files relate: the files as they are now, the workers, and remembered answers."""
