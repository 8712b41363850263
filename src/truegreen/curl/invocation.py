"""A curl command's words to the transfers that it asks for."""

from collections.abc import Sequence

from msgspec import Struct

from truegreen.core.messages import Origin, Request, is_token, to_text
from truegreen.core.step_errors import Broken, MissingFile, Unsupported, quoted
from truegreen.core.step_files import NOWHERE, STDIN_NAMES, Files, Inputs
from truegreen.curl.addresses import expanded, requested_url, url_words
from truegreen.curl.arguments import split
from truegreen.curl.bodies import Body, joined_data, joined_query
from truegreen.curl.forms import form_body
from truegreen.curl.globs import filled
from truegreen.curl.headers import Line, default_lines, header_lines
from truegreen.curl.options import Options, read_options, seconds
from truegreen.curl.requests import Hop, build_request
from truegreen.curl.urls import MAX_URLS, parse_url, too_many_urls
from truegreen.curl.write_out import check_format

STDOUT_NAMES = ("-", "/dev/stdout")
STDERR_NAMES = ("%", "/dev/stderr")


class Job(Struct, gc=False):
    """What the transfers up to a `--next` have in common."""

    options: Options
    lines: list[Line]
    write_out: str | None = None
    # The content of each `-b` file; `None` where the command keeps no cookies.
    cookie_files: list[bytes] | None = None


class Transfer(Struct, gc=False):
    """One URL of a command, with the first request for it."""

    origin: Origin
    request: Request
    # Where the body goes: a file's name, or `-`.
    output: str
    hop: Hop
    job: Job

    @property
    def max_time(self) -> float | None:
        stated = self.job.options.values.get("max-time")
        return (seconds(stated) or None) if stated else None

    @property
    def shows_headers(self) -> bool:
        options = self.job.options
        if "show-headers" in options.flags and self.output in STDOUT_NAMES:
            return True
        return options.values.get("dump-header") in STDOUT_NAMES


class Invocation(Struct, gc=False):
    transfers: list[Transfer]


def plan(
    words: Sequence[str],
    files: Files,
    stdin: bytes | None = None,
    default_headers: Sequence[str] = (),
) -> Invocation:
    """`words` leave out the leading `curl`. Raises `StepError`."""
    inputs = Inputs(files, stdin)
    transfers: list[Transfer] = []
    for options in read_options(words):
        _add_transfers(transfers, options, inputs, default_headers)
    return Invocation(transfers)


def urls_in(words: Sequence[str]) -> list[str]:
    """The words that curl takes for URLs, even where the command cannot be planned."""
    return [str(value) for name, value in split(words) if name == "url"]


def _add_transfers(
    transfers: list[Transfer], options: Options, inputs: Inputs, defaults: Sequence[str]
) -> None:
    addresses = _addresses(options, len(transfers))
    method = options.values.get("request")
    if method and not is_token(method):
        raise Broken(f"{quoted(method)} is not a method name that HTTP allows")
    target = options.values.get("request-target", "")
    if " " in target or not target.isprintable():
        raise Broken("`--request-target` holds a blank or a line break, which would end it early")
    referer = options.values.get("referer", "").removesuffix(";auto")
    shared = _job(options, inputs)
    body, query = _body_and_query(shared, inputs)
    if len(addresses) > 1 and "form" in options.lists and inputs.has_read_stdin:
        raise Unsupported("a form that reads standard input is replayed for one URL only")
    for index, text, chosen, upload in addresses:
        url = requested_url(text, options, query, upload)
        job = shared
        if defaults:
            lines = job.lines + default_lines(defaults, job.lines, options, bool(url.login))
            job = Job(options, lines, job.write_out, job.cookie_files)
        hop = Hop(url, _upload(upload, options, inputs) if upload else body, method, referer)
        request = build_request(hop, options, job.lines)
        output = _output(options, index, text, chosen)
        transfers.append(Transfer(url.origin, request, output, hop, job))


def _addresses(options: Options, planned: int) -> list[tuple[int, str, tuple[str, ...], str]]:
    """For each transfer: which URL word, its text, what its globs gave, and the file to upload."""
    words = url_words(options)
    uploads = options.all("upload-file")
    if len(uploads) > len(words):
        raise Broken("there are more `-T` files than URLs, so curl does not upload them all")
    addresses = []
    for index, word in enumerate(words):
        urls = expanded(word, options)
        for upload, _ in expanded(uploads[index], options) if index < len(uploads) else [("", ())]:
            addresses += [(index, text, chosen, upload) for text, chosen in urls]
            if planned + len(addresses) > MAX_URLS:
                raise too_many_urls()
    return addresses


def _job(options: Options, inputs: Inputs) -> Job:
    job = Job(options, header_lines(options, inputs))
    if text := options.values.get("write-out"):
        job.write_out = to_text(inputs.read_joined(text[1:])) if text[0] == "@" else text
        check_format(job.write_out)
    if "cookie" in options.lists or "cookie-jar" in options.values:
        names = [each for each in options.all("cookie") if "=" not in each]
        if names or "cookie-jar" in options.values:
            job.cookie_files = [_cookie_file(name, inputs) for name in names if name]
    return job


def _cookie_file(name: str, inputs: Inputs) -> bytes:
    try:
        return inputs.read(name)
    except MissingFile:
        # As in curl, where `-b jar -c jar` is the usual way to start one.
        return b""


def _body_and_query(job: Job, inputs: Inputs) -> tuple[Body | None, str | None]:
    options = job.options
    lists, flags = options.lists, options.flags
    query = joined_query(options.all("url-query"), inputs) if "url-query" in lists else None
    if "form" in lists:
        _refuse_beside("-F", options, ("data", "head"))
        types = (sent[1] if sent else "" for name, sent in job.lines if name == "content-type")
        stated = next(types, "multipart/form-data")
        if not stated:
            raise Broken("`-F` with an empty `Content-Type` sends a form that no server can read")
        return form_body(lists["form"], inputs, stated, "form-escape" in flags), query
    if "data" not in lists:
        return None, query
    data = joined_data(lists["data"], inputs)
    if "get" in flags:
        return None, to_text(data)
    _refuse_beside("-d", options, ("head",))
    return Body("data", data), query


def _upload(name: str, options: Options, inputs: Inputs) -> Body:
    _refuse_beside("-T", options, ("data", "form", "head"))
    name = "-" if name == "." else name
    return Body("upload", inputs.read(name), is_piped=name in STDIN_NAMES)


def _refuse_beside(option: str, options: Options, others: tuple[str, ...]) -> None:
    for other in others:
        if other in options.lists or other in options.flags:
            raise Broken(f"curl refuses `{option}` with `--{other}`: each picks a different method")


def _output(options: Options, index: int, url: str, chosen: tuple[str, ...]) -> str:
    outputs = options.lists.get("output", ())
    if index < len(outputs):
        option, name = outputs[index]
    elif index in options.remote_named:
        option, name = "remote-name", ""
    else:
        return "-"
    if option == "out-null":
        return NOWHERE
    if option == "remote-name":
        path = parse_url(url).path
        name = path.replace("\\", "/").rstrip("/").rpartition("/")[2] or "curl_response"
    elif chosen:
        name = filled(name, chosen)
    folder = options.values.get("output-dir")
    return f"{folder}/{name}" if folder and name != "-" else name
