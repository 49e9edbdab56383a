"""From sources to the store: read and render in worker processes, encode in threads, write in one."""
