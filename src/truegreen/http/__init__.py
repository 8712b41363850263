"""One transport for sockets, WSGI and ASGI, and the targets behind it."""
