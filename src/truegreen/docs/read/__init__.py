"""A page's blocks to recipes: what to run, and what the page claims of it."""
