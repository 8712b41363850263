"""Finding and trying triggers: inputs that make the subject build an error at a given site."""
