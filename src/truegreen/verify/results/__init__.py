"""Counting tests: a reader for each runner collects results, and one rule judges them."""
