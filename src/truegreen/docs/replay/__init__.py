"""Running recipes against the targets, and judging what comes back."""
