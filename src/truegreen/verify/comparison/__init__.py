"""Judging a change against its base: the base's checks on the new code, and the reverse."""
