"""Random bash scripts that run nothing but curl, echo, printf and cat.

Every fragment closes its own quotes, so that no way of joining them starts another command.
"""

# ruff: noqa: SIM905
import re
import shlex

from tests.curl.grammar import Grammar

URL = "http://localhost:8000/x"
_PRELUDE = "A=one; E=; S=' two  words '; Ab='a\"b'\nexport J='{\"k\": \"v w\"}' H='X-V: 1'\n"
_VARIABLES = r"""
    $A ${A} $E $S ${S} $Ab ${A}b $J $A$E$A ${A:-x} ${E:-x} ${E-x} ${U-x} ${U:-x} ${U:-} ${U:-$S}
    ${U:-$E} ${U:-${A}y} ${U:-${E:-z}} ${A:+y} ${E:+y} ${E+y} ${U:+y} ${A:+$S} ${S:-x} ${U:-"$S"}
    ${U:-""} ${A:?no} ${A:-{x}} ${U:-{x}} ${U:-a,b} ${U:-http://h:1/p?q} ${U:-a;b} ${#A} ${A%e}
    ${U:-a"$S"b$S} ${U:-"}"} ${U:-\}} ${U:-${U:-${U:-$S}}} ${U:-$'\t'}
""".split()
_ESCAPED = [*r"\\ \$ \" \' \` \n \a \& \# \; \| \( \< \{ \* \~ \é".split(), "\\\n"]
_PLAIN = "a b2 = : / % + , . @ ! ^ é € ] k=v ~ x# {} {a} a? a*z k=~/".split()
_ONLY_IN_QUOTES = [
    *"& | ; ( ) > # * { } [ {a,b} “ ' -x $/ $% $.".split(),
    " ",
    "  ",
    "\n",
    "\t",
    "< ",
]
_C_ESCAPES = r"""
    \n \t \r \\ \e \x41 \xff \x4 \xz \101 \0101 \7 \8 \u00e9 \u20ac \U0001F600 \u \q \" \? \c a % $A
""".split()
_FORMATS = "%s %s %b %d %% %5s \\% - x".split()
_DOCUMENT_LINES = [
    *["plain", "", "\ttabbed", "  spaced ", "'$A' \"$A\"", "# no comment", "EOF x", " EOF", "$'a'"],
    *['\\$A \\\\ \\" \\n \\`', "joined \\\n\tline", "$ curl localhost", "> quoted", '{"a": "$S"}'],
    *["curl localhost:8000/inside", "-H x", "${U:-'q'}", '${U:-"q"}', "end\\\nEOF"],
]
_GAPS = [*[" "] * 8, "  ", "\t", " \\\n", " \\\n    ", "\\\n ", " \\\n\\\n\t"]
_ENDINGS = [*["\n"] * 6, "\n\n", " # it's a note\n", ";\n", "; ", " && ", " &&\n", "\n# a \\\n"]


class ShellGrammar(Grammar):
    def script(self):
        makers = [*[self._worded] * 3, *[self._mixed] * 4, *[self._piped, self._document] * 2]
        makers += [self._assigned, self._assigned, self._filed, self._captured, self._here_string]
        statements = [maker() for maker in self.some(makers, 2, least=1)]
        ended = [each if each[-1] == "\n" else each + self.pick(_ENDINGS) for each in statements]
        return _PRELUDE + "".join(ended) + f"curl -s {URL}/last\n"

    def _curl(self, *words):
        return "curl" + "".join(self.pick(_GAPS) + word for word in ("-s", *words))

    def _worded(self):
        """A command of the curl grammar, with each word quoted in its own way."""
        words = [word for group in self.command() for word in group]
        return self._curl(*map(self._quoted, words), self.pick(["<b.txt", "< /dev/null"]))

    def _quoted(self, word):
        if re.fullmatch(r"[\w:/.=@-]+", word) and self.chance(0.8):
            return word
        if len(word) > 1 and self.chance(0.3):
            cut = self.pick(range(1, len(word)))
            return self._quoted(word[:cut]) + self.pick(["", "\\\n"]) + self._quoted(word[cut:])
        in_c = word.replace("\\", "\\\\").replace("'", "\\'").replace("\t", "\\t")
        ways = [shlex.quote(word), '"' + re.sub(r'([\\"$`])', r"\\\1", word) + '"', f"$'{in_c}'"]
        if word and not word.endswith(" ") and "\n" not in word:
            ways.append(re.sub(r"(\W)", r"\\\1", word))
        return self.pick(ways)

    def _word(self):
        return "".join(self._fragment() for _ in range(self.pick([1, 1, 2, 3])))

    def _fragment(self):
        anything = [*_VARIABLES, *_ESCAPED, *_PLAIN, *_ONLY_IN_QUOTES]
        inside = "".join(self.some(anything, 3))
        single = inside.replace("'", '"')
        in_c = "".join(self.some([*_C_ESCAPES, "\\'"], 3))
        bare = [self.pick(_VARIABLES), self.pick(_ESCAPED[:-1]), self.pick(_PLAIN)]
        return self.pick([*bare, f'"{inside}"', f'"{inside}"', f"'{single}'", f"$'{in_c}'"])

    def _mixed(self):
        return self._curl(URL, "--data-raw", self._word(), self.pick(["", '-H "$H"', "$E", "2>&1"]))

    def _producer(self):
        escapes = "'" + "".join(self.some([*_C_ESCAPES, " "], 4)) + "'"
        words = " ".join(self.pick([self._word(), escapes, "7"]) for _ in self.some("x", 3))
        form = "'" + "".join(self.some([*_FORMATS * 2, *_C_ESCAPES], 4)) + "'"
        return self.pick(
            [
                f"echo {self.pick(['', '', '-n', '-e', '-ne', '-e -E', '--', '-x'])} {words}",
                f"printf {form} {words}",
                f"printf '[%s]' {self._word()} {self._word()}",
                "cat " + self.pick(["b.txt", "b.txt j.json", "< raw.bin", "- j.json < raw.bin"]),
            ]
        )

    def _reader(self, name="-"):
        return self._curl(URL, self.pick(["--data-binary", "--data-binary", "-d"]), f"@{name}")

    def _piped(self):
        pipe = self.pick([" | ", "|", " |\n  ", " \\\n | ", " | cat | ", " | # note\n"])
        return self._producer() + pipe + self._reader()

    def _here_string(self):
        return self._reader() + self.pick([f" <<< {self._word()}", " <b.txt 2>&1", " 0< j.json"])

    def _document(self):
        opener = self.pick(["<<EOF", "<< EOF", "<<'EOF'", '<<"EOF"', "<<\\EOF", "<<-EOF"])
        # Where the delimiter is quoted, a backslash joins no lines, and `EOF` would end the text.
        lines = (
            _DOCUMENT_LINES if opener[-3:] == "EOF" and "\\" not in opener else _DOCUMENT_LINES[:-1]
        )
        body = "".join(f"{line}\n" for line in self.some([*lines, *_VARIABLES[:12]], 3))
        body += "\tEOF\n" if "-" in opener else "EOF\n"
        return self.pick(
            [
                f"{self._reader()} {opener}\n{body}",
                f"cat {opener} | {self._reader()}\n{body}",
                f"cat > new {opener}\n{body}{self._reader('new')}",
                f"cat {opener} >> b.txt\n{body}{self._reader('b.txt')}",
            ]
        )

    def _assigned(self):
        word = self._word()
        assignment = self.pick(
            [
                *[f"V={word}", f"export V={word}", f"A={word} V=$A", f"export A={word} V=$A"],
                *[f"V=a; V={word}$V", f"V=a\nV+={word}", f"V=a; V={word} echo", "V={a,b}"],
            ]
        )
        use = self.pick(['"$V"', '"${V}x"', "x$V", "$A\\\nb", '"${V:-empty}"'])
        return assignment + self.pick(["\n", "; ", " && "]) + self._curl(URL, "--data-raw", use)

    def _filed(self):
        writer = self.pick([self._producer(), self._curl(URL, self.pick(["", "-i"]))])
        name = self.pick(["new", "h.txt", "./sub/new"])
        operator = self.pick([">", "> ", ">> ", "1> ", "&> ", "&>>"])
        return f"{writer} {operator}{name}\n{self._reader(name)}"

    def _captured(self):
        inner = self._curl(URL, self.pick(["", "-i", "-o /dev/null -w '%{http_code}\\n\\n'"]))
        forms = ["V=$({})", 'V="$({})"', "export V=$( {} )", "V=$(\n{}\n)", "V=$(echo a | {} -d@-)"]
        return self.pick(forms).replace("{}", inner) + "\n" + self._curl(URL, '--data-raw "$V"')
