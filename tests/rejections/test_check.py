import datetime as dt
import json

import pytest

from tests.support.catalogue import CALC, HEAD, Gate, adopted, classified, codes
from truegreen.debts.rule import today

SOURCE = "calc/__init__.py"
SECOND_CALLER = '\n\ndef as_float(text):\n    return convert(text, "float")\n'


@pytest.fixture
def gate(project):
    return classified(project)


def test_a_classified_catalogue_is_green_and_check_writes_nothing(gate, project):
    project.commit()
    result = project.json("rejections", "check", env={"PYTHONDONTWRITEBYTECODE": ""})
    assert (result.exit_code, result.report["counts"]["reached"]) == (0, 3)
    classes = {"rejection": 2, "divergence": 1, "internal": 1, "unclassified": 0}
    assert result.report["classes"] == classes
    assert result.report["debts"][0]["days_left"] == 90
    assert [site["line"] for site in result.report["sites"]] == [7, 9, 15, 17]
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_check_needs_no_reference(gate):
    gate.replace("builtins:int", "gone:away", "truegreen.toml")
    assert gate.check().verdict == "green"


def test_a_new_site_is_red_before_and_after_update(gate):
    gate.replace(
        "    return int", '    if len(text) > 9:\n        raise CalcError("long")\n    return int'
    )
    assert codes(gate.check()) == ["unclassified", "catalogue-stale"]
    gate.update()
    (finding,) = gate.check().findings
    assert (finding.code, finding.place) == ("unclassified", f"{SOURCE}:19")
    assert finding.source.strip() == 'raise CalcError("long")'


def test_moving_lines_changes_nothing(gate):
    gate.replace("def evaluate", "# A comment.\n\n\ndef evaluate")
    assert gate.check().verdict == "green"


@pytest.mark.parametrize(
    "change", [lambda data: data.replace(b"\n", b"\r\n"), lambda data: b"\xef\xbb\xbf" + data]
)
def test_crlf_or_a_bom_leaves_the_catalogue_green_and_untouched(gate, project, change):
    for name, data in gate.files().items():
        project.write(f"rejections/{name}", change(data))
    before = gate.files()
    assert gate.check().verdict == "green"
    assert (gate.update().counts["written"], gate.files()) == (0, before)


def test_a_shard_laid_out_by_hand_is_stale_until_update_restores_it(gate):
    before = gate.files()
    (shard,) = gate.shards()
    shard.write_bytes(shard.read_bytes().rstrip())
    (finding,) = gate.check().findings
    assert (finding.code, "by hand" in finding.message) == ("catalogue-stale", True)
    gate.update()
    assert gate.files() == before


def test_a_shard_with_no_source_is_stale(gate, project):
    project.write("rejections/gone.py.json", '{"entries": []}')
    assert codes(gate.check()) == ["catalogue-stale"]


@pytest.mark.parametrize(
    ("kind", "fields", "problem"),
    [
        ("rejection", {}, "needs `trigger_query`"),
        ("rejection", {"trigger": "x", "rationale": "why"}, "forbids `rationale`"),
        ("rejection", {"trigger": "x", "tracking_issue": 3}, "forbids `tracking_issue`"),
        ("rejection", {"trigger": "x", "endpoint": "other"}, "no endpoint `other`"),
        ("rejection", {"trigger": "x", "guard_values": [1]}, "needs the head's `guard`"),
        ("rejection", {"trigger": 5}, "Expected `str"),
        ("rejection", {"trigger": "x", "rationnale": "?"}, "nearest known one is `rationale`"),
        ("rejection", {"trigger": "x", "also": "y"}, "list of objects"),
        ("rejection", {"trigger": "x", "also": [{"trigger_query": "y"}]}, "item 1 of `also`"),
        ("rejection", {"trigger": "x", "also": [{"class": "internal"}]}, "cannot be `internal`"),
        ("divergence", {"trigger": "x", "since": "2020-01-01"}, "needs `tracking_issue`"),
        ("divergence", {"trigger": "x", "tracking_issue": "GAP-1"}, "needs `since`"),
        ("divergence", {"trigger": "x", "rationale": "why"}, "forbids `rationale`"),
        ("divergence", {"trigger": "x", "guard_values": [1]}, "forbids `guard_values`"),
        ("internal", {"rationale": " "}, "needs `rationale`"),
        ("internal", {"rationale": "why", "trigger": "x"}, "forbids `trigger_query`"),
        ("internal", {"rationale": "why", "endpoint": "a"}, "forbids `endpoint`"),
        ("internal", {"rationale": "why", "tracking_issue": 1}, "forbids `tracking_issue`"),
        ("Rejection", {"trigger": "x"}, "not one of"),
        (["internal"], {}, "not one of"),
    ],
)
def test_a_malformed_entry_is_red_at_its_line(project, kind, fields, problem):
    gate = adopted(project, CALC)
    gate.edit("not a number", kind, **fields)
    report = gate.check()
    (finding,) = [each for each in report.findings if problem in each.message]
    assert (report.verdict, finding.code) == ("red", "bad-entry")
    line = project.read(finding.path).splitlines()[finding.line - 1]
    assert gate.entry("not a number")["site"] in line


def test_each_further_trigger_is_run(gate):
    gate.edit("not a number", "rejection", "x", also=[{"class": "rejection", "trigger_query": "1"}])
    assert codes(gate.check()) == ["trigger-missed"]


def test_widened_evidence_demotes_and_regenerating_never_clears_it(gate, project):
    project.write(SOURCE, CALC + SECOND_CALLER)
    report = gate.check()
    assert codes(report) == ["evidence-moved", "catalogue-stale"]
    assert "as_float" in report.findings[0].message
    assert codes(gate.update(), "note") == ["entry-demoted"]
    for step in (gate.update, lambda: gate.update(adopt=True), lambda: project.write(SOURCE, CALC)):
        step()
        gate.update()
        assert codes(gate.check()) == ["unclassified"]
    entry = gate.entry("unknown kind")
    assert (entry["class"], entry["previous_rationale"]) == ("", "evaluate() passes only int")
    gate.classify("unknown kind", "internal", rationale="stated again")
    assert "previous_rationale" not in gate.entry("unknown kind")
    assert gate.check().verdict == "green"


@pytest.mark.parametrize("evidence", [None, {}, "none", {"guard": 1}])
def test_an_internal_entry_with_no_evidence_is_demoted(gate, evidence):
    (shard,) = gate.shards()
    entries = [each | {"evidence": evidence} for each in gate.entries()]
    shard.write_text(json.dumps({"entries": entries}))
    assert codes(gate.check()) == ["evidence-moved", "catalogue-stale"]
    gate.update()
    assert codes(gate.check()) == ["unclassified"]


def test_a_harmless_edit_demotes_nothing(gate):
    gate.replace("    if kind !=", "    if text is None:\n        return 0\n    if kind !=")
    assert codes(gate.check()) == ["catalogue-stale"]
    gate.update()
    assert gate.check().verdict == "green"


def test_a_cited_function_must_exist_until_the_prose_drops_it(project):
    used = "\n\ndef vet_kind():\n    pass\n\n\nvet_kind()\n"
    gate = adopted(project, CALC + used)
    gate.classify("unknown kind", "internal", rationale="`vet_kind` sees to it")
    assert gate.check().verdict == "green"
    for source in (CALC + used.removesuffix("vet_kind()\n"), CALC):
        project.write(SOURCE, source)
        gate.update()
        assert codes(gate.check()) == ["citation-broken"]
    assert gate.classify("unknown kind", "internal", rationale="`vet_kind`").verdict == "refused"
    gate.classify("unknown kind", "internal", rationale="there is one kind")
    assert gate.check().verdict == "green"


def test_a_divergence_follows_the_debt_rule_in_check_and_in_parity(gate):
    def both():
        assert codes(gate.check()) == codes(gate.parity())
        return codes(gate.check())

    gate.ceiling(0)
    gate.update()
    assert both() == ["ceiling-exceeded"]
    gate.diverge("plus", "+1", tracking_issue="GAP-2")
    assert both() == ["debt-closed"]
    gate.diverge("plus", "+1", since=str(today() - dt.timedelta(91)))
    assert both() == ["debt-expired"]
    gate.diverge("plus", "+1")
    gate.replace('board = "BOARD.md"', "", "truegreen.toml")
    assert both() == ["no-tracker"]


def test_a_divergence_in_also_counts_towards_the_ceiling(gate):
    debt = {"class": "divergence", "tracking_issue": "GAP-1", "since": str(today())}
    gate.edit("not a number", "rejection", "x", also=[debt | {"trigger_query": "-1"}])
    assert codes(gate.check()) == ["ceiling-exceeded"]
    gate.ceiling(5)
    gate.update()
    assert json.loads(gate.files()["divergence-ceiling.json"]) == {"max_entries": 2}


def test_a_source_that_cannot_be_parsed_is_unmeasured(gate, project):
    project.write("calc/broken.py", "def (:\n")
    report = gate.check()
    assert (report.verdict, [each.place for each in report.findings]) == (
        "unmeasured",
        ["calc/broken.py:1"],
    )
    assert gate.parity().findings[0] == report.findings[0]


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [('"calc/"', '"clac/"', "no-sources"), ('"CalcError"', '"ClacError"', "no-sites")],
)
def test_a_head_in_which_nothing_is_found_is_not_green(project, old, new, code):
    gate = Gate(project, head=HEAD.replace(old, new))
    gate.update()
    assert (gate.check().verdict, codes(gate.check())) == ("unmeasured", [code])


def test_the_baseline_is_written_once_and_only_shrinks(project):
    def baseline():
        return json.loads(gate.files()["baseline.json"])["sites"]

    gate = adopted(project, CALC)
    assert (gate.check().verdict, len(baseline())) == ("green", 4)
    gate.classify("empty", "rejection", trigger="")
    gate.edit("empty", "")
    assert (codes(gate.check()), len(baseline())) == (["unclassified"], 3)
    project.write("calc/more.py", 'from . import CalcError\ndef f():\n    raise CalcError("new")\n')
    assert codes(gate.update(adopt=True)) == ["already-adopted"]
    gate.update()
    assert (codes(gate.check()), len(baseline())) == (["unclassified"] * 2, 3)


def test_the_baseline_follows_a_rename_and_takes_no_look_alike(project):
    gate = adopted(project, CALC)
    gate.replace("convert", "to_number")
    gate.update()
    assert gate.check().verdict == "green"
    twin = '    if text == " ":\n        raise CalcError("empty input")\n'
    gate.replace("    if not text:", twin + "    if not text:")
    gate.update()
    assert [each.place for each in gate.check().findings] == [
        f"{SOURCE}:7",
        "rejections/baseline.json",
    ]


@pytest.mark.parametrize(
    ("head", "problem"),
    [
        ("", "needs `sources`"),
        ('sources = ["a"]\nsubject = { call = "a:b" }', "say what a rejection is"),
        ('sources = ["a"]\nreference = { call = "a:b" }', "needs `rejects`"),
        ('sources = ["a"]\nsubject = { command = "a" }', "exit codes"),
        ('sources = ["a"]\nsubject = { command = "a", rejects = [0] }', "exit codes"),
        ('sources = ["a"]\nsubject = { command = "a", call = "a:b" }', "exactly one"),
        ('sources = ["a"]\nsubject = { app = "a:b", rejects = [200] }', "statuses"),
        ('sources = ["a"]\nsubject = { app = "a:b" }', "needs `endpoints`"),
        ('sources = ["a"]\nsubject = { app = "a:b" }\nendpoints.q = {}', "holds {trigger}"),
        ('sources = ["a"]\nendpoints = { q = {}, r = {} }', "name the default"),
        ('sources = ["a"]\nendpoint = "q"', "not in `endpoints`"),
        ('sources = ["a"]\nguard = "a:b"', "how the guard rejects"),
        ('sources = ["a"]\nsubject = { command = "a", rejects = [1, 0] }', "exit codes"),
        (
            'sources = ["a"]\nsubject = { command = "a", rejects = [1] }\nguard = "a:b"',
            "how the guard rejects",
        ),
        (
            'sources = ["a"]\nsubject = { command = "a", rejects = [1], reset = "POST /a" }',
            "on an HTTP backend",
        ),
        (
            'sources = ["a"]\nendpoint = "q"\n'
            'subject = { app = "a:b", endpoints.q.body = "{trigger}" }\n'
            'reference = { app = "a:b", endpoints.r.body = "{trigger}" }',
            "the same names",
        ),
        ('sources = ["a"]\ncontorl = "1"', "`control`"),
    ],
)
def test_a_head_that_cannot_work_is_refused(project, head, problem):
    report = Gate(project, head=head).check()
    assert report.verdict == "refused"
    assert problem in report.findings[0].message


def test_without_a_head_there_is_nothing_to_call_green(project):
    assert project.json("rejections", "check").exit_code == 2


def test_what_an_unparsable_file_may_explain_is_not_called_red(project):
    gate = adopted(project, CALC)
    project.write("calc/vetting.py", "def vet_kind():\n    pass\n\nvet_kind()\n")
    gate.classify("unknown kind", "internal", rationale="`vet_kind` sees to it")
    project.write("calc/vetting.py", "def vet_kind(:\n")
    project.write(SOURCE, CALC + 'def more():\n    raise CalcError("new")\n')
    assert gate.check().verdict == "unmeasured"


def test_the_first_check_points_to_adopt(project):
    stale = Gate(project).check().findings[-1]
    assert (stale.code, "--adopt" in stale.fix) == ("catalogue-stale", True)


def test_a_renamed_head_is_named_as_the_change(gate):
    gate.replace("heads.calc", "heads.sums", "truegreen.toml")
    (finding,) = gate.check().findings
    assert "is in the head sums now" in finding.details[0].text


def test_a_helper_that_nothing_calls_is_pointed_out(project):
    source = CALC + "def other(parser):\n    parser.fail('so')\n"
    report = adopted(project, source, HEAD + 'helpers = ["fail", "fial"]').check()
    assert [each.message for each in report.findings if each.code == "idle-helper"] == [
        "no call of the helper `fial` was found"
    ]


BARE = 'sources = ["calc/"]\nerrors = ["CalcError"]\n'


def test_a_demoted_site_is_not_excused_by_a_baseline_that_still_lists_it(project):
    gate = adopted(project, CALC, BARE)
    baseline = gate.files()["baseline.json"]
    gate.edit("unknown kind", "internal", rationale="so")
    project.write("rejections/baseline.json", baseline)
    project.write(SOURCE, CALC + SECOND_CALLER)
    gate.update()
    assert codes(gate.check()) == ["unclassified"]


def test_a_function_that_the_config_calls_may_be_cited_while_it_exists(project):
    head = HEAD + 'guard = "calc:a_guard"'
    gate = adopted(project, CALC + "def a_guard(): ...\ndef b_vet(): ...\nb_vet()\n", head)
    gate.classify("unknown kind", "internal", rationale="a_guard() and b_vet() see to it")
    assert (gate.check().verdict, gate.entry("kind")["class"]) == ("green", "internal")
    gate.replace("\nb_vet()\n", "\n")
    assert codes(gate.check()) == ["citation-broken"]
    gate.replace("def a_guard(): ...\n", "")
    assert codes(gate.check()) == ["citation-broken"] * 2


def test_each_head_answers_for_its_own_sites(project):
    project.write("other/a.py", "")
    gate = adopted(project, CALC, f'{BARE}[rejections.heads.other]\nsources = ["other/"]')
    assert codes(gate.check()) == ["no-sites"]


def test_a_malformed_entry_is_reported_once_and_is_neither_run_nor_a_debt(project):
    gate = adopted(project, CALC, BARE)
    gate.edit("plus", "rejection", "x", tracking_issue="GAP-2")
    gate.edit("empty", "divergence", "x", since=str(today()))
    assert codes(gate.check()) == ["bad-entry"] * 2


def test_other_files_in_the_folder_are_left_alone(project):
    gate = adopted(project, CALC, BARE)
    for name in ("README.md", "._baseline.json"):
        project.write(f"rejections/{name}", "Not JSON")
    assert (gate.update().verdict, gate.check().verdict) == ("done", "green")
    assert len(gate.files()) == 4


TWINS = """
def f(a):
    if a == 1:
        raise CalcError("twin")
    if a == 2:
        raise CalcError("twin")
"""
NESTED = TWINS.replace("    if a == 2:\n", "    if a == 1:\n")
EXITS = 'def f(a):\n    if not a: return\n    if a > 1: raise CalcError("lone")\n'
LONE = 'def f(a):\n    if a > 1:\n        raise CalcError("lone")\n'


@pytest.mark.parametrize(
    ("before", "after", "path", "triggers"),
    [
        (TWINS, TWINS.replace("==", "is"), SOURCE, ["0", "1"]),
        (TWINS, TWINS + TWINS.replace("def f", "def g"), "calc/moved.py", ["0", "1", None, None]),
        (TWINS, TWINS.replace("==", "is"), "calc/moved.py", [None, None]),
        (LONE, LONE.replace(">", "<"), "calc/moved.py", ["0"]),
        (NESTED, NESTED.replace("def f", "def g"), SOURCE, ["0", "1"]),
        (EXITS, EXITS.replace("f(a):\n    if not a: return", "g(a):"), SOURCE, ["0"]),
        (TWINS, "def f(a):\n" + TWINS.partition('"twin")\n')[2].replace("==", "is"), SOURCE, ["0"]),
        (LONE, LONE.replace("f(a):", "g(a):\n    if not a: return"), SOURCE, ["0"]),
        (
            'def f(): raise CalcError("old")',
            'def f(a):\n  if a: raise CalcError("new")',
            SOURCE,
            [None],
        ),
    ],
)
def test_an_entry_follows_its_site_only_where_one_fits(project, before, after, path, triggers):
    gate = adopted(project, before, BARE)
    (shard,) = gate.shards()
    claim = {"class": "rejection"}
    entries = [each | claim | {"trigger_query": str(at)} for at, each in enumerate(gate.entries())]
    shard.write_text(json.dumps({"entries": entries}))
    project.write(SOURCE, "")
    project.write(path, after)
    gate.update()
    assert [each.get("trigger_query") for each in gate.entries()] == triggers


def test_a_broken_source_does_not_hide_a_bad_entry(project):
    gate = adopted(project, CALC, BARE)
    gate.edit("plus", "rejection")
    project.write("calc/broken.py", "def (:\n")
    assert codes(gate.check()) == ["unparsable-source", "bad-entry"]


def test_a_demoted_rationale_keeps_its_citations_but_is_not_held_to_them(project):
    gate = adopted(project, CALC + "def vet(): ...\nvet()\n", BARE)
    gate.classify("unknown kind", "internal", rationale="vet() sees to it")
    project.write(SOURCE, CALC + SECOND_CALLER)
    gate.update()
    assert codes(gate.check()) == ["unclassified"]
    report = gate.classify("unknown kind", "internal", rationale="vet() sees to it")
    assert codes(report) == ["citation-broken"]
    gate.edit("unknown kind", "internal", rationale="so", previous_rationale="vet()")
    assert "previous_rationale" not in gate.entry("unknown kind")


def test_a_renumbered_site_is_looked_for_in_its_own_file_first(project):
    gate = adopted(project, TWINS, BARE)
    gate.edit("-2", "rejection", "mine")
    project.write(SOURCE, TWINS.replace("== 1", "> 5").replace("== 2", "== 1"))
    project.write("calc/other.py", 'def f(b):\n    raise CalcError("twin")\n')
    gate.update()
    assert [each.get("trigger_query") for each in gate.entries()] == ["mine", None, None]


@pytest.mark.parametrize("values", [[1], [], 0, False])
def test_a_divergence_may_have_no_guard_values_at_all(project, values):
    gate = adopted(project, CALC, BARE)
    gate.diverge("plus", "+1", guard_values=values)
    assert codes(gate.check()) == ["bad-entry"]


def test_a_blank_rationale_on_a_divergence_is_as_good_as_none(project):
    gate = adopted(project, CALC, BARE)
    gate.diverge("plus", "+1", rationale="")
    assert "bad-entry" not in codes(gate.check())


def test_a_head_with_no_trigger_does_not_start_its_subject(project):
    subject = 'subject = { app = "gone:app", headers = { X = "${NOT_SET_ANYWHERE}" } }\n'
    gate = adopted(project, CALC, f'{BARE}{subject}endpoints.q.path = "/{{trigger}}"')
    report = gate.check()
    assert (report.verdict, codes(report, "note")) == ("green", ["baselined"])


def test_only_a_line_of_source_is_quoted(project):
    gate = adopted(project, CALC, BARE)
    gate.edit("plus", "rejection")
    gate.configure(BARE.replace('"calc/"', '"calc/", "gone.py"'))
    report = gate.check()
    assert codes(report) == ["missing-source", "bad-entry"]
    assert not any(each.source for each in report.findings)


def test_a_stale_shard_lists_what_left_it_came_to_it_and_changed(project):
    gate = adopted(project, CALC + LONE, BARE)
    moved, changed = gate.entry("lone")["site"], gate.entry("not a number")["site"]
    project.write(SOURCE, CALC.replace("isdigit", "isdecimal"))
    project.write("calc/new.py", LONE)
    stale = [each for each in gate.check().findings if each.code == "catalogue-stale"]
    assert {each.path: [x.text for x in each.details] for each in stale} == {
        "rejections/baseline.json": [],
        "rejections/calc+__init__.py.json": [f"  {changed} has other evidence\n- {moved}"],
        "rejections/calc+new.py.json": [f"+ {moved.replace('__init__', 'new')}"],
    }
