"""`--session`: the headers, login and cookies that one command leaves for the next."""

import re

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.messages import Headers
from truegreen.core.step_errors import Broken, MissingFile, Unsupported, quoted
from truegreen.core.step_files import Files
from truegreen.httpie.options import Options

# These describe one request, so a session does not keep them.
_NOT_KEPT = ("content-", "if-", "cookie")


class SavedCookie(Struct):
    name: str = ""
    value: str | None = ""
    # Empty or `None` for a cookie that goes to every host.
    domain: str | None = ""
    path: str = "/"
    secure: bool = False
    expires: int | None = None


class Login(Struct):
    type: str | None = None
    # What `--auth` was given.
    raw_auth: str | None = None
    # Files from before HTTPie 1.0 have these instead.
    username: str | None = None
    password: str | None = None


class _Header(Struct):
    name: str
    value: str


class _SessionFile(Struct):
    """Before HTTPie 3.1, headers and cookies were objects with the names as keys."""

    headers: list[_Header] | dict[str, str] = []
    cookies: list[SavedCookie] | dict[str, SavedCookie] = []
    auth: Login | None = None


class Session(Struct):
    file: str
    is_writable: bool
    headers: Headers = []
    cookies: list[SavedCookie] = []
    login: Login | None = None

    def keep(self, headers: Headers) -> None:
        """Take over the headers of a request. A `Cookie` header becomes cookies."""
        kept = [each for each in headers if not each[0].lower().startswith(_NOT_KEPT)]
        names = {name.lower() for name, _ in kept}
        self.headers = kept + [each for each in self.headers if each[0].lower() not in names]
        for text in (value for name, value in headers if name.lower() == "cookie"):
            pairs = (pair.strip().partition("=") for pair in text.split(";"))
            self.cookies += [SavedCookie(name, value) for name, equals, value in pairs if equals]

    def save(self, files: Files) -> None:
        if self.is_writable:
            saved = _SessionFile(
                [_Header(*each) for each in self.headers], self.cookies, self.login
            )
            files.write(self.file, msgspec.json.format(msgspec.json.encode(saved), indent=4))


def open_session(options: Options, host: str, files: Files) -> Session | None:
    """A name with a slash is a file. Any other belongs to one host and port."""
    name = options.values.get("session") or options.values.get("session-read-only")
    if not name:
        return None
    if "/" not in name:
        if not re.fullmatch("[A-Za-z0-9_.-]+", name):
            raise Broken(f"{quoted(name)} is not a valid session name")
        folder = "xh" if options.is_xh else "httpie"
        name = f"~/.config/{folder}/sessions/{host.replace(':', '_')}/{name}.json"
    try:
        saved = msgspec.json.decode(files.read(name), type=_SessionFile)
    except (MissingFile, Unsupported):
        # The reader does not have a file from outside the project either.
        return Session(name, is_writable=True)
    except (ValueError, RecursionError) as error:
        raise Unsupported(f"{quoted(name)} is not a session file: {error}") from None
    headers, cookies = saved.headers, saved.cookies
    if isinstance(headers, dict):
        headers = [_Header(*each) for each in headers.items()]
    if isinstance(cookies, dict):
        cookies = [replace(cookie, name=key) for key, cookie in cookies.items()]
    login = saved.auth if saved.auth and saved.auth.type else None
    pairs = [(each.name, each.value) for each in headers]
    return Session(name, "session" in options, pairs, cookies, login)
