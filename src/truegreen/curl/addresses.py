"""From a command's URL words to the URLs that are requested."""

import re
from urllib.parse import quote

from msgspec.structs import replace

from truegreen.core.messages import to_bytes
from truegreen.core.step_errors import Broken, Unsupported, quoted
from truegreen.curl.globs import expand
from truegreen.curl.options import Options
from truegreen.curl.urls import Url, normalised, origin_of, parse_url, refuse_blanks, scheme_of

_DASHES = "‐‑‒–—―−－"


def url_words(options: Options) -> list[str]:
    words = options.all("url")
    if not words:
        raise Broken("the command has no URL", "if it is on the next line, end this one with ` \\`")
    for word in words:
        if word[0] in _DASHES:
            raise Broken(
                f"{quoted(word)} starts with a typographic dash, so curl takes it for a URL",
                "write plain hyphens",
            )
        if word[0] == "@" and len(words) == 1:
            raise Unsupported("URLs read from a file are not replayed")
    if len(words) > 1:
        for word in words:
            _refuse_stray(word)
    return words


def expanded(word: str, options: Options) -> list[tuple[str, tuple[str, ...]]]:
    """Each text that a word stands for, with what each of its globs gave."""
    has_glob = "{" in word or "[" in word or "}" in word or "]" in word
    if not has_glob or "globoff" in options.flags:
        return [(word, ())]
    return expand(word)


def requested_url(text: str, options: Options, query: str | None, upload: str) -> Url:
    # To add to a URL, curl parses it once more, and then without regard to `--path-as-is`.
    url = parse_url(
        text,
        default_scheme=options.values.get("proto-default", ""),
        path_as_is="path-as-is" in options.flags and query is None,
    )
    if upload and upload not in ("-", ".") and not url.query and url.path.endswith("/"):
        url = parse_url(text, default_scheme=url.origin.scheme)
        name = upload.replace("\\", "/").rpartition("/")[2]
        url = replace(url, path=url.path + quote(to_bytes(name)), query=None)
    return url if query is None else _with_query(url, query)


def _with_query(url: Url, query: str) -> Url:
    refuse_blanks(query)
    query = re.sub("%[0-9a-fA-F]{2}", lambda found: normalised(found[0]), query)
    if url.query:
        query = url.query + ("" if url.query.endswith("&") else "&") + query
    return replace(url, query=query.partition("#")[0] if query else None)


def _refuse_stray(word: str) -> None:
    """Beside another URL, a word with no scheme, port or path of a host is a slip."""
    if scheme_of(word):
        return
    origin = origin_of(word)
    if origin:
        host = origin.host
        is_address = ":" in host or (host.count(".") == 3 and host.replace(".", "").isdigit())
        if origin.port or is_address or host == "localhost" or ("." in host and "/" in word):
            return
    if word.isspace():
        raise Broken(
            "a backslash before a space gives curl a blank word, which it takes for another URL",
            "remove the backslash, or end the line right after it",
        )
    raise Broken(
        f"curl takes the stray word {quoted(word)} for another URL",
        "quote the argument that it belongs to, or add the option that is missing before it",
    )
