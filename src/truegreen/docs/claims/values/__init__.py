"""Checking a default or a count in a page against the code or file that it cites."""
