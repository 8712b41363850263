"""Make a repository's claims prove themselves. The Python interface is `truegreen.api`."""

__version__ = "0.2.0"
