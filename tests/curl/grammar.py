"""Random curl commands, as words. They name only files of `FILES`, and only the HTTP protocol."""

# ruff: noqa: SIM905
from urllib.parse import urlencode

FILES = {
    "b.txt": b"a\r\nb c\n",
    "j.json": b'{"k": "\xc3\xa9"}\n',
    "raw.bin": b"\0\xff\r\x80%2f&=",
    "p.PNG": b"\x89PNG",
    "sub/a b.xml": b"<a/>",
    "empty": b"",
    "h.txt": b"X-A: 1\n\n# no\nX-B:  2\nAccept:\nX-C;",
    "w.txt": b"%{http_code}\\n\nend\n",
    "jar.txt": (
        b"# Netscape HTTP Cookie File\n"
        b"localhost\tFALSE\t/\tFALSE\t0\tj\t1\n"
        b"#HttpOnly_.api.test\tTRUE\t/a\tFALSE\t0\tlong\t2\r\n"
        b"localhost\tFALSE\t/\tFALSE\t5\told\t3\n"
        b"localhost\tFALSE\t/dest\tTRUE\t0\tsafe\n"
    ),
    "set.txt": b"HTTP/1.1 200\r\nSet-Cookie: h=1; Path=/\r\nset-cookie: g=2; Domain=api.test\r\n",
}
_BITS = [
    *"a b1 x=y k= =v & é € + ~ * / : . , ; - _ ? # ' \" \\ % %2f %2F %zz < > | ^ ( ) $ ! @".split(),
    *[" ", "  ", "\t", '{"a": 1}', "[1]"],
]
_SEGMENTS = [
    *"a b dest . .. %2e .%2E ... .a é %c3%a9 %2f %zz a:b a@b a;b=c a|b ^ \" ' \\ ~ + <x>".split(),
    *["", "{a,b}", "{a,}", "{id}", "[1-2]", "[08-10]", "[a-e:2]", "[]", "\\{a\\}", "{a\\,b,c}"],
]
_QUERIES = "a=1 a=1&b=2 a=1& q=é q=%c3%a9 m[]=up f[a]=1 u=http://x/../y ? a=%zz x=] q=a+b".split()
_HOSTS = [
    *["http://localhost:8000"] * 8,
    *"localhost:8000 HTTP://localhost http://api.test http://v1.api.test:81 127.0.0.1".split(),
    *"http://[::1]:8000 http:/localhost http://localhost: http://localhost:080".split(),
    *"http://u:p@localhost u%40x:p%3A@localhost:8000 http://u@localhost http://:@localhost".split(),
]
_LOCATIONS = [
    *"/dest dest ../dest ./ ?q=1 #f /a/./b/../c /é?q=é /a%2fb?c=%2f /r302 /r307 /dest#f".split(),
    *"//api.test/dest http://localhost:8000/dest http://localhost/a http://api.test/a/b".split(),
    *["/a b?c d", "http://n:m@localhost:8000/dest", "http://api.test?x", "/answer/404", "x:y"],
]
_COOKIES = [
    *["c=1", "c=2; Path=/dest", "d=; Path=/", "j=9; Path=/; HttpOnly", "j=; Max-Age=0; Path=/"],
    *["e=1; Domain=api.test; Path=/", "f=1; Secure; Path=/", 'q="a b"; path=/a/', "novalue"],
    *["j=1; Expires=Thu, 01 Jan 1970 00:00:00 GMT; Path=/", "__Host-a=1; Path=/", " s = 2 ;Path=/"],
]
_HEADERS = [
    *["Accept: a/b", "accept:", "Accept;", "Content-Type: text/x", "content-type:", "X-E;"],
    *["Authorization: Bearer t", "Authorization:", "Cookie: k=v", "Cookie:", "Host: api.test"],
    *["User-Agent: u", "User-Agent:", "Referer: r", "Range: bytes=1-", "NoColon", "X-B:   2 "],
    *["Content-Type; a/b", "Accept-Encoding: gzip", "Expect:", "Connection: keep-alive", "@h.txt"],
    *[
        "Content-Type: multipart/form-data",
        "Content-Type: multipart/related; a=b",
        ": v",
        "X: ",
        "",
    ],
]
_FORM_ATTRIBUTES = [
    *[";type=a/b", ";type=text/plain; charset=utf-8", "; TYPE=a/b ;x", ";filename=n.txt", ";x=y"],
    *[';filename="a;\\"b.gif"', ";filename=", ";headers=X-P: 1", ';headers="Content-Type: c/d"'],
]
_WRITE_OUT = [
    *"%{http_code} \\n %% % \\q %{content_type} %{method} %{num_redirects} %{exitcode}".split(),
    *"%{size_download} %header{location} %header{nope} %{onerror} %{stderr} %{stdout}".split(),
    *"%{num_headers} %{http_version} %{scheme} %{size_header} %{errormsg} \\\\n %x".split(),
]
_FLAGS = """
    -s -S -sS -L -L -sSL -L --follow --location-trusted --no-location -G -g -i -I -f -k -N -j -#
    --fail-with-body --fail-early --path-as-is --compressed --post301 --post302 --post303 --include
    --http1.1 --form-escape --no-progress-meter --basic --out-null --no-show-headers -O -4
""".split()


class Grammar:
    def __init__(self, random):
        self._random = random
        self.pick = random.choice

    def some(self, choices, most, least=0):
        return self._random.choices(choices, k=self._random.randint(least, most))

    def chance(self, probability):
        return self._random.random() < probability

    def command(self):
        """A list of argument groups, each an option with its value, or a URL."""
        body = self.pick([None, self._data, self._data, self._form])
        groups = [body() for _ in range(self.pick([1, 1, 2, 3]))] if body else []
        groups += [self._upload()] if self.chance(0.02 if body else 0.4) else []
        groups += [self._option() for _ in range(self._random.randint(0, 4))]
        for _ in range(self.pick([1] * 6 + [2])):
            url = self.url()
            groups.append(self.pick([[url]] * 5 + [["--url", url]]))
            if ("/r30" in url or "Location" in url) and self.chance(0.8):
                groups.append([self.pick(["-L", "-L", "--follow", "--location-trusted"])])
            if "Cookie" in url and self.chance(0.8):
                groups.append(self.pick([["-b", ""], ["-b", "jar.txt"], ["-c", "new.jar"]]))
        self._random.shuffle(groups)
        return groups

    def text(self, most=4):
        return "".join(self.some(_BITS, most))

    def url(self):
        if self.chance(0.35):
            return self.pick(_HOSTS) + self._answered()
        path = "".join(f"/{each}" for each in self.some([*_SEGMENTS, *"abc" * 6], 3))
        query = self.pick(["", "", "?", "?" + self.pick(_QUERIES), "?" + self.pick(_QUERIES)])
        return self.pick(_HOSTS) + path + query + self.pick([""] * 8 + ["#f", "#f?g"])

    def _answered(self):
        status = self.pick([301, 302, 303, 307, 308, 300, 201, 404, 500])
        headers = [("Location", self.pick(_LOCATIONS))]
        headers += [("Set-Cookie", each) for each in self.some(_COOKIES, 3)]
        chosen = f"/answer/{status}/x?{urlencode(headers)}"
        return self.pick([chosen] * 5 + ["/r302", "/r303", "/r307", "/gzip"])

    def _spelled(self, names, value):
        name = self.pick(names.split())
        if self.chance(0.2) and value:
            return [f"{name}={value}" if name.startswith("--") else name + value]
        return [name, value]

    def _file(self):
        return self.pick([*list(FILES)[:6], "b.txt", "j.json", "-", "missing"])

    def _datum(self):
        # A leading letter keeps random text from naming a file.
        text = "t" + self.text().replace("@", "")
        return self.pick([text, text, f"k={text}@", "", f"@{self._file()}", f"n@{self._file()}"])

    def _data(self):
        names = "-d -d --data --data-ascii --data-binary --data-raw --data-urlencode --json"
        return self._spelled(names, self._datum() + self.pick([""] * 9 + ["\n"]))

    def _form(self):
        file = self._file()
        values = ["v" + self.text(), f' "{self.text()}" ', "", f"@{file}", f"<{file}", f'@"{file}"']
        value = self.pick([*values, f"@{file},j.json"]) + "".join(self.some(_FORM_ATTRIBUTES, 2))
        name = self.pick(["f", "f", "f", "a[b]", 'q"\\é', ""])
        return self._spelled("-F -F --form --form-string", f"{name}={value}")

    def _upload(self):
        names = [self._file(), self._file(), "{b.txt,j.json}", ""]
        # Without this, curl would wait for a `100 Continue` before a piped upload, and print it.
        return [*self._spelled("-T --upload-file", self.pick(names)), "-HExpect:"]

    def _option(self):
        if self.chance(0.35):
            return [self.pick(_FLAGS)]
        text = self.text()
        names, values = self.pick(
            [
                *[("-H --header", [*_HEADERS, *[f"X-T:{text}"] * 8])] * 5,
                *[("-X --request -sX", ["POST", "PUT", "GET", "DELETE", "patch"])] * 2,
                ("-u --user", ["a:b", "a:", ":b", ":", f"é:{text}"]),
                ("--oauth2-bearer", ["t"]),
                ("-A --user-agent", ["", text]),
                ("-e --referer", ["", "r", "r;auto", ";auto"]),
                ("-r --range", ["0-9", "5", "-5", "007", "1-2,4-5"]),
                ("-b --cookie", ["a=1", " b=2; c=3", "", "jar.txt", "set.txt", "missing"]),
                ("-c --cookie-jar", ["new.jar", "-"]),
                ("--url-query", [self._datum(), "+a=%2f", "+", f"+{text}"]),
                ("-o --output", ["out", "-", "/dev/null", "out#1"]),
                ("-D --dump-header", ["-", "heads", "/dev/null"]),
                ("-w --write-out", ["".join(self.some(_WRITE_OUT, 4)), "@w.txt"]),
                ("--max-redirs", ["0", "1", "3"]),
                ("--request-target", ["*", "/x/../y"]),
                ("-m --connect-timeout", ["20", "20.5", "20s"]),
            ]
        )
        return self._spelled(names, self.pick(values))
