"""The same requests as a docs site, as Hurl files and as a shell script.

The pages are laid out as people write them: front matter, prose, a list of links, and a table and a
note between the examples. No block is marked.
"""

import json
from collections.abc import Iterator
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import TRUEGREEN, run, tool

_HOST = "localhost:8000"
_TOKEN = "dev-token"
_HEAD = """\
---
title: Chapter {number}
description: Worked examples for the HTTP API
sidebar_position: {number}
---

# Chapter {number}

This chapter walks through the API from the command line. It follows on from
[the one before](./{previous:04}.md#before-you-begin), but you can **start here** if you prefer.

## Before you begin

You need:

1. A server that runs on your machine.
2. A token, which goes into the `X-Api-Key` header of each request.
   - In development, any token will do.
   - In production, ask an *administrator* for one.

On this page:

{contents}

"""
_TABLE = """\
| Field | Type | Notes |
|---|---|---|
{rows}

"""
_ASIDE = """\
> **Note:** the answer may hold more fields than are shown here, so ignore those that you do not
> know. See [what you need](#before-you-begin) if the request is refused.

"""


class Exchange(NamedTuple):
    title: str
    method: str
    path: str
    body: dict[str, object] | None
    status: int
    # All of the response that the page shows, and that is checked.
    shown: dict[str, object] | None


def write_site(folder: Path, pages: list[list[Exchange]], form: str = "curl") -> Path:
    """`form` is how the pages write a request: curl, httpie or http."""
    (folder / "docs").mkdir(parents=True)
    (folder / "truegreen.toml").write_text('[docs]\npaths = ["docs"]\nall = true\n')
    script = ["set -e"]
    for number, exchanges in enumerate(pages):
        (folder / f"docs/{number:04}.md").write_text(_markdown(number, exchanges, form))
        (folder / f"{number:04}.hurl").write_text("\n".join(map(_hurl, exchanges)))
        script += [f"{_curl(each, '$BASE')} -s -w '[%{{http_code}}]'" for each in exchanges]
    (folder / "requests.sh").write_text("\n".join(script) + "\n")
    return folder


def replay(folder: Path, *options: str) -> None:
    """Run `truegreen docs`, and require that it checked all that the Hurl files do."""
    report = json.loads(run([TRUEGREEN, "docs", *options, "--json"], folder))
    counts = report["counts"]
    assert (counts["requests"], counts["bodies_compared"]) == _checked_by_hurl(folder), counts


@cache
def _checked_by_hurl(folder: Path) -> tuple[int, int]:
    """The numbers of requests and of bodies. The warm-up counts them, so it is not timed."""
    hurl = "".join(path.read_text() for path in folder.glob("*.hurl"))
    return hurl.count("\nHTTP "), hurl.count("[Asserts]")


def run_hurl(folder: Path, url: str, files: str = "*.hurl") -> None:
    """Without `--test`, Hurl keeps the order of its files, as a replay does."""
    command = [tool("hurl"), "--no-output", "--variable", f"base={url}"]
    run([*command, *sorted(folder.glob(files))], folder)


def _markdown(number: int, exchanges: list[Exchange], form: str) -> str:
    links = (f"- [{each.title}](#{each.title.lower().replace(' ', '-')})" for each in exchanges)
    text = _HEAD.format(number=number, previous=max(number - 1, 0), contents="\n".join(links))
    for index, each in enumerate(exchanges):
        text += f"## {each.title}\n\nSend a `{each.method}` request with your token.\n\n"
        if each.body:
            rows = (
                f"| `{key}` | {type(it).__name__} | Required |" for key, it in each.body.items()
            )
            text += _TABLE.format(rows="\n".join(rows))
        text += f"{_FORMS[form](each)}\n\n{_response(each, has_head=index % 3 == 0)}\n\n"
        text += _ASIDE if index % 4 == 0 else ""
    return text


def _response(each: Exchange, has_head: bool) -> str:
    body = json.dumps(each.shown, indent=2)
    status_line = f"HTTP/1.1 {each.status} {HTTPStatus(each.status).phrase}"
    if each.shown is None:
        return f"Response:\n\n```http\n{status_line}\n```"
    if has_head or each.status != 200:
        return f"Response:\n\n```http\n{status_line}\nContent-Type: application/json\n\n{body}\n```"
    return f"The server responds with:\n\n```json\n{body}\n```"


def _curl(each: Exchange, base: str) -> str:
    method = "" if each.method == "GET" else f"-X {each.method} "
    lines = [f'curl {method}"{base}{each.path}"', f'-H "X-Api-Key: {_TOKEN}"']
    if each.body:
        lines += ['-H "Content-Type: application/json"', f"-d '{json.dumps(each.body)}'"]
    return " \\\n  ".join(lines)


def _httpie(each: Exchange) -> str:
    items = [f"{key}:='{json.dumps(value)}'" for key, value in (each.body or {}).items()]
    lines = [f"http {each.method} '{_HOST}{each.path}'", f"'X-Api-Key:{_TOKEN}'", *items]
    return "```shell\n" + " \\\n  ".join(lines) + "\n```"


def _raw_http(each: Exchange) -> str:
    text = f"{each.method} {each.path} HTTP/1.1\nHost: {_HOST}\nX-Api-Key: {_TOKEN}\n"
    if each.body:
        text += f"Content-Type: application/json\n\n{json.dumps(each.body, indent=2)}\n"
    return f"```http\n{text}```"


_FORMS = {
    "curl": lambda each: f"```bash\n{_curl(each, f'http://{_HOST}')}\n```",
    "httpie": _httpie,
    "http": _raw_http,
}


def _hurl(each: Exchange) -> str:
    text = f"{each.method} {{{{base}}}}{each.path}\nX-Api-Key: {_TOKEN}\n"
    text += f"{json.dumps(each.body)}\n" if each.body else ""
    text += f"HTTP {each.status}\n"
    return text + ("[Asserts]\n" + "".join(_asserts("$", each.shown)) if each.shown else "")


def _asserts(path: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _asserts(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from _asserts(f"{path}[{index}]", inner)
    else:
        yield f'jsonpath "{path}" == {json.dumps(value)}\n'
