"""Running recipes: the loop over a page, and sending each step to its target."""
