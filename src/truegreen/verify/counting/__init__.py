"""Counting tests: a reader for each runner fills a ledger, and one rule judges it."""
