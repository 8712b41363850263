"""A small project under the rejections gate, driven through the Python interface."""

import json

from truegreen import api
from truegreen.debts.rule import today

CALC = """
class CalcError(Exception):
    pass


def evaluate(text):
    if not text:
        raise CalcError("empty input")
    if text.startswith("+"):
        raise CalcError("leading plus")
    return convert(text, "int")


def convert(text, kind):
    if kind != "int":
        raise CalcError(f"unknown kind {kind}")
    if not text.isdigit():
        raise CalcError(f"not a number: {text}")
    return int(text)
"""

HEAD = """
sources = ["calc/"]
errors = ["CalcError"]
subject = { call = "calc:evaluate" }
reference = { call = "builtins:int", rejects = ["ValueError"] }
control = "1"
"""


class Gate:
    def __init__(self, project, source=CALC, head=HEAD):
        self.project = project
        project.write("calc/__init__.py", source)
        project.write("BOARD.md", "- [ ] GAP-1 plus\n- [x] GAP-2 done\n")
        self.configure(head)

    def configure(self, head):
        text = f'[debts]\nboard = "BOARD.md"\n[rejections.heads.calc]\n{head}'
        self.project.write("truegreen.toml", text.encode())

    def call(self, function, *arguments, **options):
        return function(api.load_config(self.project.root), *arguments, **options)

    def update(self, **options):
        return self.call(api.update_rejections, **options)

    def check(self, **options):
        return self.call(api.check_rejections, **options)

    def parity(self, **options):
        return self.call(api.check_parity, **options)

    def classify(self, message, kind, **options):
        return self.call(api.classify_rejection, self.entry(message)["site"], kind, **options)

    def replace(self, old, new, name="calc/__init__.py"):
        text = self.project.read(name)
        assert old in text
        self.project.write(name, text.replace(old, new).encode())

    def files(self):
        folder = self.project.root / "rejections"
        return {path.name: path.read_bytes() for path in sorted(folder.glob("*"))}

    def shards(self):
        return sorted((self.project.root / "rejections").glob("*.[pg][yo].json"))

    def entries(self):
        return [each for path in self.shards() for each in json.loads(path.read_text())["entries"]]

    def entry(self, text):
        """The one entry with this text in its message, or at the end of its key."""
        (found,) = [each for each in self.entries() if _is_meant(each, text)]
        return found

    def edit(self, text, kind, trigger=None, **fields):
        """Classify by hand, as in an editor: nothing is validated."""
        fields |= {"class": kind} | ({} if trigger is None else {"trigger_query": trigger})
        site = self.entry(text)["site"]
        for path in self.shards():
            entries = json.loads(path.read_text())["entries"]
            for at, each in enumerate(entries):
                if each["site"] == site:
                    derived = {name: each[name] for name in ("head", "site", "message", "evidence")}
                    entries[at] = derived | fields
            path.write_text(json.dumps({"entries": entries}))
        assert self.update().verdict == "done"

    def diverge(self, text, trigger, **fields):
        self.ceiling(1)
        debt = {"tracking_issue": "GAP-1", "since": today().isoformat()}
        self.edit(text, "divergence", trigger, **debt | fields)

    def ceiling(self, limit):
        self.project.write("rejections/divergence-ceiling.json", f'{{"max_entries": {limit}}}')


def classified(project):
    """`CALC`, green under both `check` and `parity`."""
    gate = Gate(project)
    gate.update()
    gate.edit("empty", "rejection", "")
    gate.edit("not a number", "rejection", "x")
    gate.edit("unknown kind", "internal", rationale="evaluate() passes only int")
    gate.diverge("plus", "+1")
    return gate


def adopted(project, source, head=HEAD):
    """With every site in the baseline, so that a test speaks of one alone."""
    gate = Gate(project, source, head)
    report = gate.update(adopt=True)
    assert report.verdict == "done", report.findings
    return gate


def codes(report, *outcomes):
    wanted = outcomes or ("fail", "unmeasured")
    return [each.code for each in report.findings if each.outcome in wanted]


def verdicts(report):
    return {case["trigger_query"]: case["verdict"] for case in report.extra["cases"]}


def _is_meant(entry, text):
    return text in entry["message"] or entry["site"].endswith(text) or f":{text}#" in entry["site"]
