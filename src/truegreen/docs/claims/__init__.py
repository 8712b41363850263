"""What pages claim besides their recipes: links, routes, defaults and counts."""
