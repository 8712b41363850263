"""Bytes from a socket to one response."""

import httptools

from truegreen.core.content import MAX_RESPONSE_BYTES, TOO_LARGE
from truegreen.core.messages import Headers, Response, header
from truegreen.http.transport import NoAnswer, is_chunked
from truegreen.probes.body import Body

_MAX_HEAD_BYTES = 2**20


class ResponseReader:
    """Feeds on a connection's bytes. The `on_` methods are httptools' callbacks."""

    def __init__(self) -> None:
        self._parser = httptools.HttpResponseParser(self)
        # curl takes these, so a reader's request would succeed.
        self._parser.set_dangerous_leniencies(
            lenient_optional_cr_before_lf=True, lenient_chunked_length=True
        )
        self.expect("GET", None)

    def expect(self, method: str, stream: int | None) -> None:
        self._is_head = method == "HEAD"
        self._stream = stream
        self._headers: Headers = []
        self._reason = b""
        self.status = 0
        self._body: Body | None = None
        self.received = 0
        self.is_done = False
        self.is_reusable = False

    def feed(self, data: bytes) -> None:
        self.received += len(data)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            if not self.is_done:
                raise NoAnswer(f"the answer is not valid HTTP: {error}") from None
            self.is_reusable = False
        if self._body is None:
            if self.received > _MAX_HEAD_BYTES:
                raise NoAnswer("the response's headers are larger than the limit of 1 MiB")
        elif self._body.is_too_large:
            raise NoAnswer(TOO_LARGE)
        elif self._body.has_enough:
            self.is_done = True

    def feed_end(self) -> None:
        """The server closed the connection, which ends only a body of no stated length."""
        if not self.received:
            raise NoAnswer("the server closed the connection without answering")
        has_length = header(self._headers, "content-length") or is_chunked(self._headers)
        if self._body is None or has_length:
            raise NoAnswer("the response was cut off")
        self.is_done = True

    def response(self) -> Response:
        body = bytes(self._body.data) if self._body else b""
        return Response(self.status, self._headers, body, self._reason.decode(errors="replace"))

    def on_message_begin(self) -> None:
        # Anything after the answer means that the connection is out of step.
        self.is_reusable = False

    def on_status(self, reason: bytes) -> None:
        if self._body is None:
            self._reason += reason

    def on_header(self, name: bytes, value: bytes) -> None:
        if self._body is None:
            self._headers.append((name.decode(), value.decode("utf-8", "surrogateescape").strip()))

    def on_headers_complete(self) -> None:
        if self.is_done:
            return
        self.status = self._parser.get_status_code()
        if self.status < 200 and self.status != 101:
            self._headers, self._reason = [], b""
            return
        self._body = Body(MAX_RESPONSE_BYTES, self._stream, self._headers)
        self.is_done = self._is_head or self.status == 101

    def on_body(self, chunk: bytes) -> None:
        if self._body and not self.is_done:
            self._body.add(chunk)

    def on_message_complete(self) -> None:
        if self._body and not self.is_done:
            self.is_done = True
            self.is_reusable = self._parser.should_keep_alive()
