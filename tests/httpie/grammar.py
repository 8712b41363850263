"""Seeded HTTPie commands, made of the pieces that docs use and of some that are wrong."""

import random

FILES = {
    "note.txt": "two\nlines é\n".encode(),
    "token.txt": b"t0ken\n",
    "data.json": b'{"a": [1, 2.50, null], "b": "x"}\n',
    "pixel.png": b"\x89PNG\r\n\x00\xff",
    "plain": b"no suffix",
}
METHODS = ["GET", "post", "PUT", "patch", "DELETE", "HEAD", "OPTIONS", "PURGE"]
HOSTS = ["http://127.0.0.1:{port}", "127.0.0.1:{port}", "://127.0.0.1:{port}", ":{port}"]
RARE_HOSTS = ["http://ann:p%40ss@127.0.0.1:{port}", "HTTP://127.0.0.1:{port}"]
PATHS = [
    *("", "/", "/a/b", "/a b", "/é", "/a%2fb%7e", "/100%", "/a/../b/./c", "/a[1]|^", "/{x}"),
    *("/a?x=1&y=a b", "/a?", "?q=é", "/a?f[x]=1&g='\"", "/a?p=5%&r=%41", "/a#top", "/a;v=1,2@:"),
    *("/r301", "/r302", "/r303", "/r307", "/r308", "/answer/404/x", "/answer/500/x", "/gzip"),
]
HEADERS = [
    *("X-A:1", "X-A:2", "x-a:", "X-B: padded ", "X-Empty;", "Accept:text/csv", "Accept:"),
    *("User-Agent:", "User-Agent:docs/1", "Content-Type:text/plain", 'If-Match:"1"', "X-U:é"),
    *("Authorization:Token a:b=c", "X-T:@token.txt", "Cookie:a=1; b=2", "Host:example.test"),
    "Accept-Encoding:",
]
QUERIES = ["q==a b", "q==é&=", "page==1", "e==", "t==@token.txt", "k[]==~*", r"a\=b==c"]
FIELDS = [
    *("name=Ann", "name=Bo", 'text=a "b" é\n', "empty=", "mail=a@b.c", "url=http://x/?a=1"),
    *("n:=1", "f:=1.5", "ok:=true", "none:=null", 'list:=[1, "a"]', 'o:={"k": {"z": 1, "a": 2}}'),
    *("user[name]=Ann", "user[tags][]=a", "user[tags][]=b", "user[age]:=3", "m[1][0]=x"),
    *("m[0][k]=y", r"odd\[key\]=1", r"user[\1]=text", r"a\:b=c\=d", r"path=C:\dir", "list[]=z"),
    *("doc=@note.txt", "doc:=@data.json", "1=one", "sign=~*+"),
]
ARRAY_FIELDS = ["[]=a", "[]:=2", "[0][k]=v", "[2]=c"]
UPLOADS = ["file@note.txt", "file@pixel.png", "img@pixel.png;type=image/x-a", "raw@plain"]
WHOLE_FILES = ["@data.json", "@note.txt", "@plain"]
MISTAKES = [
    *("word", "n:=nope", "a[=1", "a]=1", "name[x]=1", "m[-1]=1", "[k]=1", "X-A;1", "--nope"),
    *("doc=@pixel.png", "doc=@missing.txt", "o[new]=1", 'd:={"a": 1, "a": 2}', "-Z"),
]
OPTIONS = [
    *(["-j"], ["--json"], ["-v"], ["--verbose"], ["-b"], ["-h"], ["--print=hb"], ["-p", "b"]),
    *(["-a", "ann:s3:cr3t"], ["--auth=ann:"], ["-aé:é"], ["-A", "bearer", "-a", "t0ken"]),
    *(["--follow"], ["-F"], ["-F"], ["--check-status"], ["--timeout", "5"], ["--verify=no"]),
    *(["--pretty=none"], ["-q"], ["-I"], ["-Fv"], ["--raw", '{"r": 1}'], ["--raw="]),
    *(["--no-follow"], ["--foll"], ["-F", "--max-redirects=2"]),
]
HTTPIE_OPTIONS = [["--path-as-is"], ["--chunked"], ["-xx"], ["-x"], ["--auth", r"a\:b:c"]]


def command(seed, port, is_xh=False):
    """The words after the program's name, and what is piped in, if anything."""
    draw = random.Random(seed)

    def some(choices, most):
        return draw.choices(choices, k=draw.randint(0, most))

    options = some(OPTIONS + ([] if is_xh else HTTPIE_OPTIONS), 2)
    items = some(HEADERS, 3) + some(QUERIES, 2)
    stdin = None
    match draw.choice(["none", "json", "json", "array", "form", "upload", "file", "stdin"]):
        case "json":
            items += some(FIELDS, 5)
        case "array":
            items += some(ARRAY_FIELDS, 3)
        case "form":
            options.append([draw.choice(["-f", "--form", "--multipart"])])
            items += some(FIELDS, 3)
        case "upload":
            options.append([draw.choice(["-f", "--multipart"])])
            items += [draw.choice(UPLOADS), *some(UPLOADS + FIELDS[:6], 3)]
        case "file":
            items.append(draw.choice(WHOLE_FILES))
        case "stdin":
            stdin = draw.choice([b'{"a": 1}\n', b"a=1&b=2", b"\xff\x00"])
            options += some([["-f"]], 1)
    if draw.random() < 0.12:
        items.append(draw.choice(MISTAKES))
    draw.shuffle(items)
    paths = PATHS
    is_file = not set(items).isdisjoint(WHOLE_FILES)
    if is_file or any(each[0] in ("-f", "--form", "--multipart", "--chunked") for each in options):
        # The real programs cannot send a streamed body twice, and hang or fail.
        paths = [path for path in PATHS if path not in ("/r307", "/r308")]
    url = draw.choice(HOSTS * 4 + RARE_HOSTS).format(port=port) + draw.choice(paths)
    split = draw.randint(0, len(options))
    before, after = (sum(part, []) for part in (options[:split], options[split:]))  # noqa: RUF017
    return [*before, *some(METHODS, 1), url, *items, *after], stdin
