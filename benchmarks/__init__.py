"""Ratios of our time to a peer's, from one run. Each area is a module with `cases(scratch)`."""
