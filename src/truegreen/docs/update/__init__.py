"""`--update`: rewriting claimed statuses, headers and bodies from the live answers."""
