"""The responses that a page shows: reading them, and comparing them with live ones."""
