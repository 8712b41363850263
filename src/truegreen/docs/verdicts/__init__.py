"""Judging steps: whether an answer holds, how it differs, and whether the page is to blame."""
