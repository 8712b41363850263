"""The committed record of what is claimed about each site."""
