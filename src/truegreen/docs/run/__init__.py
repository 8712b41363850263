"""Running recipes: the loop over a page, sending each step, and judging what comes back."""
