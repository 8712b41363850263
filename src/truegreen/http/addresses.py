"""Telling this machine's addresses from everyone else's."""

import socket

_EXAMPLE_DOMAINS = (".example.com", ".example.org", ".example.net", ".example", ".test", ".invalid")


def is_loopback(host: str) -> bool:
    host = host.lower().strip("[]").removesuffix(".")
    if f".{host}".endswith(".localhost"):
        return True
    try:
        address = socket.inet_pton(socket.AF_INET6 if ":" in host else socket.AF_INET, host)
    except (OSError, ValueError):
        return False
    # Connecting to the unspecified address reaches this machine too.
    return int.from_bytes(address) <= (":" in host) or (len(address) == 4 and address[0] == 127)


def is_example(host: str) -> bool:
    """Names that RFC 2606 reserves for documentation."""
    return f".{host.lower().removesuffix('.')}".endswith(_EXAMPLE_DOMAINS)
