"""`--learn`: trying the docs, and writing the config that they turn out to need."""
