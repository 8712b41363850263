"""HTTPie and xh commands: the requests that they send and what they print. No I/O is done here."""
