"""The shell that a page runs in: its variables, its files and the filters it can pipe into."""
