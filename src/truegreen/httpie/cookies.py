"""Cookies across redirects and in sessions, kept by `http.cookiejar` as they are in HTTPie."""

from collections.abc import Iterable
from email.message import Message
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from typing import Any
from urllib.request import Request

from truegreen.core.messages import Headers
from truegreen.httpie.sessions import SavedCookie
from truegreen.httpie.urls import Url


class Jar:
    def __init__(self, saved: Iterable[SavedCookie]) -> None:
        self._jar = CookieJar()
        for each in saved:
            self._jar.set_cookie(_restored(each))

    def header(self, url: Url) -> str | None:
        # Like a browser, HTTPie sends a secure cookie to localhost over plain HTTP.
        is_local = f".{url.origin.host}".endswith(".localhost")
        schemes = ("https", "http") if is_local else ("https",)
        self._jar.set_policy(DefaultCookiePolicy(secure_protocols=schemes))
        request = Request(str(url))
        self._jar.add_cookie_header(request)
        return request.get_header("Cookie")

    def learn(self, url: Url, headers: Headers) -> None:
        response: Any = _Response(headers)
        self._jar.extract_cookies(response, Request(str(url)))

    def saved(self) -> list[SavedCookie]:
        return [
            SavedCookie(each.name, each.value, each.domain, each.path, each.secure, each.expires)
            for each in self._jar
        ]


def _restored(saved: SavedCookie) -> Cookie:
    domain = saved.domain or ""
    return Cookie(
        version=0,
        name=saved.name,
        value=saved.value,
        port=None,
        port_specified=False,
        domain=domain,
        domain_specified=bool(domain),
        domain_initial_dot=domain.startswith("."),
        path=saved.path,
        path_specified=True,
        secure=saved.secure,
        expires=saved.expires,
        discard=True,
        comment=None,
        comment_url=None,
        rest={},
    )


class _Response:
    """All that `CookieJar` asks of a response."""

    def __init__(self, headers: Headers) -> None:
        self._message = Message()
        for name, value in headers:
            self._message[name] = value

    def info(self) -> Message:
        return self._message
