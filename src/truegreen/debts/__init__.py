"""The rule for known failures, and the trackers that it consults."""
