"""The commands that curl's output may be piped into."""
