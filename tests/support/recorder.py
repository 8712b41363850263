"""A loopback server that keeps every request, and whose answers the request chooses.

`/r30N` redirects to `/dest` and sets a cookie. `/answer/STATUS/x?Name=value` gives that status
with those headers. `/gzip` is compressed. Anything else is a 200 with a small JSON body.
"""

import gzip
import re
import socketserver
import threading
from http import HTTPStatus
from urllib.parse import parse_qsl

from truegreen.core.messages import Request, Response, header, to_bytes, to_text

BODY = b'{"id": "a1", "name": "x y", "tags": [1, 2]}\n'
_FRAMING = ("content-length", "transfer-encoding", "expect", "connection")
_CHOSEN = ("Location", "Set-Cookie", "Content-Encoding")
_BOUNDARY = re.compile("-{24}[0-9A-Za-z]{22}")


def answer(request):
    path, _, query = request.target.partition("?")
    status, headers, body = 200, [("Content-Type", "application/json")], BODY
    if re.fullmatch("/r30[0-8]", path):
        status, headers = int(path[2:]), [("Location", "/dest"), ("Set-Cookie", "s=1")]
    elif found := re.match(r"/answer/([2-5]0[0-3]|30[78]|404)\b", path):
        status = int(found[1])
        headers = [(name, value) for name, value in parse_qsl(query) if name in _CHOSEN]
    elif path == "/gzip":
        headers, body = [("Content-Encoding", "gzip")], gzip.compress(BODY, mtime=0)
    headers.append(("Content-Length", str(len(body))))
    body = b"" if request.method == "HEAD" else body
    return Response(status, headers, body, HTTPStatus(status).phrase)


def comparable(request, without=()):
    """A request as plain data, with bytes as Latin-1 and without what differs from run to run."""

    def shown(data):
        return _BOUNDARY.sub("BOUNDARY", data.decode("latin-1"))

    return {
        "method": request.method,
        "target": shown(to_bytes(request.target)),
        "headers": [
            [name.lower(), shown(to_bytes(value))]
            for name, value in request.headers
            if name.lower() not in (*_FRAMING, *without)
        ],
        "body": shown(request.body or b""),
    }


class Recorder(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()

    def answer(self, request):
        return answer(request)

    def keep(self, request):
        self._requests.append(request)

    def take(self):
        """The requests since the last call."""
        taken, self._requests = self._requests, []
        return taken


class _Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        try:
            while request := self._request():
                self.server.keep(request)
                response = self.server.answer(request)
                head = f"HTTP/1.1 {response.status} {response.reason}\r\n"
                head += "".join(f"{name}: {value}\r\n" for name, value in response.headers)
                self.wfile.write(to_bytes(head + "\r\n") + response.body)
        except ConnectionError:
            return

    def _request(self):
        method, _, rest = self._line().partition(" ")
        if not method:
            return None
        fields = (line.partition(":") for line in iter(self._line, ""))
        headers = [(name, value.strip(" \t")) for name, _, value in fields]
        if header(headers, "expect") == "100-continue":
            self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        return Request(method, rest.rpartition(" ")[0], headers, self._body(headers))

    def _body(self, headers):
        if header(headers, "transfer-encoding"):
            sizes = iter(lambda: int(self._line() or "0", 16), 0)
            body = b"".join(self._exactly(size + 2)[:-2] for size in sizes)
            self._line()
            return body
        length = header(headers, "content-length")
        return None if length is None else self._exactly(int(length))

    def _exactly(self, size):
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionError("a request that the client gave up on is not kept")
        return data

    def _line(self):
        return to_text(self.rfile.readline().removesuffix(b"\r\n"))
