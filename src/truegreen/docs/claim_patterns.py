"""How a comment beside a request claims a status, or points to the output."""

ARROW = r"(?:[-=]+>|→|⇒|⟶|–>|—>)[ \t]*"
# Follows a status, to rule out `200ms`, `200.5`, `200/201` and `200 or 201`.
STATUS_END = r"(?![\w|/]|[.-]\d| or \d)"
# `# -> 200`. Its group is the status.
STATUS_CLAIM = rf"#+[ \t]*->[ \t]*([0-9]{{3}}){STATUS_END}"
