"""A chat-completions endpoint on loopback that plays a script."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    """A `status` of `None` hangs up. `drip` sends that many blank lines first, slowly."""

    body: object = ""
    status: int | None = 200
    headers: dict = field(default_factory=dict)
    drip: int = 0


def completion(content, finish_reason="stop", **message):
    message = {"role": "assistant", "content": content, **message}
    return Answer({"choices": [{"message": message, "finish_reason": finish_reason}]})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.arrived = time.monotonic()
        calls, script = self.server.calls, self.server.script
        calls.append(self)
        answer = script[min(len(calls), len(script)) - 1]
        if answer.status is None:
            return
        self.send_response(answer.status)
        for name, value in answer.headers.items():
            self.send_header(name, value)
        self.end_headers()
        body = answer.body if isinstance(answer.body, str) else json.dumps(answer.body)
        with suppress(ConnectionError):
            for _ in range(answer.drip):
                self.wfile.write(b"\n")
                time.sleep(0.02)
            self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def model_server(*script):
    """The server has `url` and `calls`. Its last answer repeats."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.calls = script, []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
