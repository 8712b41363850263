import json
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.catalogue import CALC, HEAD, Gate, adopted, classified, codes
from tests.support.project import COMMAND
from truegreen import api
from truegreen.core import files
from truegreen.rejections.catalogue import json_files, writer
from truegreen.rejections.catalogue.shards import shard_name

SOURCE = "calc/__init__.py"
CONVERT = CALC[CALC.index("def convert") :]


@pytest.fixture
def gate(project):
    return classified(project)


def test_shards_are_sorted_indented_and_stable(gate):
    (shard,) = gate.shards()
    entries = gate.entries()
    assert [each["site"] for each in entries] == sorted(each["site"] for each in entries)
    assert shard.read_text() == json.dumps({"entries": entries}, indent=2) + "\n"
    assert gate.update().counts["written"] == 0


@given(st.lists(st.text("a_+%/.2B", min_size=1, max_size=5).map("{}.py".format), unique=True))
def test_no_two_sources_share_a_shard(paths):
    paths += [f"{'é' * 150}/{'x' * 60}{path}" for path in paths]
    names = set(map(shard_name, paths))
    assert len(names) == len(paths)
    assert all(len(name.encode()) < 255 and "/" not in name and name[0] != "." for name in names)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(JSON)
def test_any_value_has_one_spelling_and_reads_back(value):
    spelled = f"{json.dumps(value, indent=2, ensure_ascii=False)}\n"
    data = json_files.render(value)
    assert data == spelled.encode(errors="backslashreplace")
    assert json.dumps(json_files.parse(data.decode(), "shard")) == json.dumps(value)


def test_a_vanished_site_is_dropped_and_its_text_is_printed(gate, project):
    project.write(SOURCE, "")
    project.write("rejections/README.md", "Mine.")
    result = project.run("rejections", "update")
    assert result.exit_code == 0
    assert "evaluate() passes only int" in result.stdout and "GAP-1" in result.stdout
    assert sorted(gate.files()) == ["README.md", "divergence-ceiling.json"]


def test_a_renamed_function_keeps_its_entries(gate):
    gate.replace("convert", "to_number")
    assert codes(gate.update(), "note") == ["entry-followed"] * 2
    assert gate.check().verdict == "green"


def test_a_reworded_site_keeps_its_entry(gate):
    gate.replace("not a number", "no digits")
    gate.replace("unknown kind", "odd kind")
    gate.update()
    assert gate.check().verdict == "green"


def test_a_moved_function_keeps_its_entries(gate, project):
    project.write("calc/numbers.py", "from calc import CalcError\n\n\n" + CONVERT)
    gate.replace(CONVERT, "from calc.numbers import convert\n")
    gate.update()
    assert (gate.check().verdict, len(gate.shards())) == ("green", 2)


def test_a_renamed_head_keeps_its_entries(gate):
    gate.replace("heads.calc", "heads.sums", "truegreen.toml")
    assert codes(gate.parity()) == []
    gate.update()
    assert gate.check().verdict == "green"


def test_a_different_site_in_the_same_function_inherits_nothing(gate):
    gate.replace('text.startswith("+")', "len(text) > 9")
    gate.replace("leading plus", "too long")
    gate.update()
    assert gate.entry("too long")["class"] == ""


def repeats(words, local="text"):
    arms = "".join(f'    if {local} == "{w}":\n        raise CalcError("syntax")\n' for w in words)
    return f"class CalcError(Exception): ...\ndef evaluate(raw):\n    {local} = raw\n{arms}"


@pytest.mark.parametrize("local", ["text", "renamed"])
@pytest.mark.parametrize("after", ["zabc", "bc", "cab", "azc"])
def test_renumbered_repeats_keep_their_own_triggers(project, after, local):
    gate = Gate(project, repeats("abc"))
    gate.update()
    for word, entry in zip("abc", gate.entries(), strict=True):
        gate.edit(entry["site"], "rejection", word)
    project.write(SOURCE, repeats(after, local))
    gate.update()
    triggers = [each.get("trigger_query") for each in gate.entries()]
    kept = [pair for pair in zip(triggers, after, strict=True) if pair[1] != "z"]
    assert all(trigger == word for trigger, word in kept)


def test_an_entry_that_fits_two_new_sites_goes_to_neither(gate):
    gate.replace(CONVERT, CONVERT.replace("convert", "one") + CONVERT.replace("convert", "two"))
    assert codes(gate.update(), "note") == ["entry-dropped"] * 2


@pytest.mark.parametrize("path", [SOURCE, "truegreen.toml"])
def test_nothing_is_written_while_the_sites_are_unknown(gate, project, path):
    before = gate.files()
    gate.replace(*(("def convert", "def (") if path == SOURCE else ("calc/", "gone/")), path)
    assert project.run("rejections", "update").exit_code == 3
    assert gate.files() == before


def test_whatever_was_written_by_hand_survives(gate):
    odd = {"trigger_query": "é\ud800\n", "note": {"by": "me"}, "also": [{"x": 1}, 2]}
    gate.edit("empty", "rejektion", **odd)
    gate.replace("evaluate", "run")
    gate.update()
    assert gate.entry("empty").items() >= (odd | {"class": "rejektion"}).items()


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"trigger_query": "x",', '"trigger_query": "x",,', "not valid JSON"),
        ('"trigger_query": "x",', '"trigger_query": "x", "trigger_query": "y",', "set twice"),
        ('"trigger_query": "x",', '"trigger_query": "\udcff",', "not UTF-8"),
        ('{\n  "entries"', '{"note": 1,\n"entries"', "unknown field `note`"),
        ('{\n  "entries": [', '{"entries": [{"class": "internal"},', "entry 1 has no `site`"),
        ('{\n  "entries": [', '{"entries": ' + "[" * 100_000, "too deeply"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_damaged_shard_is_named_with_its_line_and_left_alone(gate, old, new, problem):
    (shard,) = gate.shards()
    text = shard.read_text()
    shard.write_text(text.replace(old, new), errors="surrogateescape")
    before = gate.files()
    for report in (gate.update(), gate.check(), gate.parity()):
        (finding,) = report.findings
        assert (report.verdict, problem in finding.message) == ("refused", True)
        line = text[: text.index(old)].count("\n") + 1
        assert finding.place == f"rejections/{shard.name}:{line}"
    assert gate.files() == before


def test_a_merge_conflict_is_named_and_both_sides_are_kept(gate, project):
    project.commit()
    project.git("checkout", "-qb", "other")
    gate.edit("not a number", "rejection", "theirs")
    project.commit()
    project.git("checkout", "-q", "main")
    gate.edit("not a number", "rejection", "ours")
    project.commit()
    assert subprocess.run(["git", "merge", "other"], cwd=project.root).returncode == 1
    before = gate.files()
    (finding,) = gate.update().findings
    assert "merge conflict" in finding.message
    assert project.read(finding.path).splitlines()[finding.line - 1].startswith("<<<<<<<")
    assert gate.files() == before


def test_repeated_entries_are_joined_unless_they_disagree(gate):
    before, entries = gate.files(), gate.entries()
    (shard,) = gate.shards()
    blanks = [{"head": "calc", "site": each["site"], "class": ""} for each in entries]
    shard.write_text(json.dumps({"entries": blanks + entries + entries + blanks}))
    gate.update()
    assert gate.files() == before
    shard.write_text(json.dumps({"entries": [*entries, entries[0] | {"since": "then"}]}))
    assert codes(gate.update()) == ["bad-shard"]


def test_commands_that_run_at_once_lose_no_change(project):
    gate = Gate(project)
    gate.update()

    def classify(entry):
        project.run("rejections", "classify", entry["site"], "--as=internal", "--rationale=so")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(classify, gate.entries()))
    assert [each["class"] for each in gate.entries()] == ["internal"] * 4


def rotated(project, modules):
    """Each module's functions have moved to the next, so each shard both gains and loses."""

    def write(shift):
        for number in range(modules):
            body = "".join(
                f'def {name}{number}(x):\n    if x:\n        raise ValueError("{name} {number}")\n'
                for name in ("kept", "excused")
            )
            project.write(f"calc/m{(number + shift) % modules}.py", body)

    gate = Gate(project, "", 'sources = ["calc/"]')
    write(0)
    gate.update(adopt=True)
    for path in gate.shards():
        excused, kept = json.loads(path.read_text())["entries"]
        kept |= {"class": "internal", "rationale": f"about {kept['message']}"}
        path.write_text(json.dumps({"entries": [excused, kept]}))
    gate.update()
    write(1)
    before = gate.files()
    gate.update()
    assert gate.check().verdict == "green"
    return gate, before, gate.files()


def restore(project, before):
    for name, data in before.items():
        project.write(f"rejections/{name}", data)


def test_an_update_that_stops_at_any_write_can_be_finished(project, monkeypatch):
    gate, before, after = rotated(project, 3)
    for allowed in range(8):
        restore(project, before)
        budget = iter(range(allowed))

        def write_or_stop(path, data, budget=budget):
            if next(budget, None) is None:
                raise KeyboardInterrupt
            files.write_atomic(path, data)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(writer, "write_atomic", write_or_stop)
            gate.update()
        assert gate.check().verdict == "red"
        gate.update()
        assert gate.files() == after


def test_a_killed_update_can_be_finished(project):
    gate, before, after = rotated(project, 30)
    chance = random.Random(5)
    folder = project.root / "rejections"
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        restore(project, before)
        untouched = folder.stat().st_mtime_ns
        command = [*COMMAND, "rejections", "update"]
        with subprocess.Popen(command, cwd=project.root, stdout=subprocess.DEVNULL) as process:
            while folder.stat().st_mtime_ns == untouched and process.poll() is None:
                time.sleep(0.001)
            time.sleep(chance.random() / 20)
            process.send_signal(number)
        assert number == signal.SIGKILL or gate.files().keys() == after.keys()
        gate.update()
        assert gate.files() == after


def test_an_entry_with_no_site_is_refused(gate):
    gate.shards()[0].write_text('{"entries": [{"rationale": "mine"}]}')
    assert codes(gate.update()) == ["bad-shard"]


def test_what_is_printed_of_a_dropped_entry_is_all_that_was_written(gate):
    gate.edit("empty", "", "begun")
    gate.edit("plus", "rejection")
    gate.replace('raise CalcError("empty input")', "pass")
    gate.replace('raise CalcError("leading plus")', "pass")
    printed = sorted(line.partition(": ")[2] for line in gate.update().listing)
    assert printed == ['{"class": "rejection"}', '{"trigger_query": "begun"}']


SLIPS = [
    ('["CalcError"]', '["ClacError"]', "`CalcError` is not one of the listed error types"),
    ("control =", 'prefix = "clac: "\ncontrol =', "not known to start with `clac: `"),
]


@pytest.mark.parametrize(("old", "new", "cause"), SLIPS)
@pytest.mark.parametrize("head", ["heads.calc", "heads.renamed"])
def test_filters_that_leave_no_site_drop_no_entry(gate, old, new, cause, head):
    before = gate.files()
    gate.replace(old, new, "truegreen.toml")
    gate.replace("heads.calc", head, "truegreen.toml")
    for report in (gate.update(), gate.check(), gate.call(api.harvest_rejections)):
        (finding,) = report.findings
        assert (report.exit_code, finding.code, finding.place) == (3, "no-sites", f"{SOURCE}:7")
        assert cause in finding.message
    assert "no-sites" in codes(gate.parity())
    assert gate.files() == before


def test_filters_that_leave_no_site_do_not_use_up_the_baseline(project):
    gate = Gate(project, head=HEAD.replace("CalcError", "ClacError"))
    assert (codes(gate.update(adopt=True)), gate.files()) == (["no-sites"], {})


@pytest.mark.parametrize(
    "rest", ["pass", "raise", 'if not text: raise TypeError("was never a site")']
)
def test_a_head_whose_last_site_is_deleted_is_updated(project, rest):
    last = '    if text == "x":\n        raise CalcError("last")\n'
    gate = adopted(project, f"class CalcError(Exception): ...\ndef f(text):\n{last}    {rest}\n")
    gate.edit("last", "internal", rationale="so")
    gate.replace(last, "")
    report = gate.update()
    assert (report.verdict, codes(report, "note")) == ("done", ["entry-dropped"])
    assert (gate.entries(), codes(gate.check())) == ([], ["no-sites"])


def test_an_update_with_nothing_to_change_touches_no_file(gate, project):
    def stamps():
        found = {path: path.stat() for path in (project.root / "rejections").iterdir()}
        return {path: (each.st_ino, each.st_mtime_ns) for path, each in found.items()}

    before = stamps()
    assert (gate.update().counts["written"], stamps()) == (0, before)


def test_a_lowered_ceiling_counts_as_a_changed_file(gate):
    gate.ceiling(2)
    assert gate.update().counts["written"] == 1
    assert json.loads(gate.files()["divergence-ceiling.json"]) == {"max_entries": 1}


def test_the_fields_of_a_further_trigger_have_one_order(gate):
    gate.edit("empty", "rejection", "", also=[{"trigger_query": "y", "class": "rejection"}])
    assert list(gate.entry("empty")["also"][0]) == ["class", "trigger_query"]


def test_an_entry_with_nothing_written_in_it_moves_and_goes_without_a_note(project):
    gate = adopted(project, CALC)
    gate.replace("convert", "to_number")
    gate.replace('raise CalcError("leading plus")', "pass")
    report = gate.update()
    assert (report.findings, report.listing, report.counts["dropped"]) == ([], [], 1)


def test_a_demotion_is_told_once_and_its_text_outlasts_a_second(gate):
    gate.replace("def convert", "def other(text): convert(text, 1)\ndef convert")
    assert codes(gate.update(), "note") == ["entry-demoted"]
    assert codes(gate.update(), "note") == []
    gate.edit("unknown kind", "internal", previous_rationale="the old text")
    gate.replace("def convert", "def third(text): convert(text, 2)\ndef convert")
    gate.update()
    assert gate.entry("unknown kind")["previous_rationale"] == "the old text"
    (finding,) = gate.check().findings[:1]
    assert [each.text for each in finding.details] == ["the old text"]


def test_a_site_that_is_classified_as_its_evidence_widens_is_not_called_demoted(gate):
    gate.replace("def convert", "def other(text): convert(text, 1)\ndef convert")
    assert gate.classify("unknown kind", "internal", rationale="again").findings == []


@pytest.mark.parametrize("before", ['"a": {"b": 1}, "b": 2', '"a": 1, "b": "a"'])
def test_a_key_that_is_set_twice_is_placed_past_its_look_alikes(project, before):
    gate = Gate(project)
    project.write("rejections/x.py.json", f'{{{before},\n"a": 3}}')
    assert [(each.code, each.line) for each in gate.update().findings] == [("bad-shard", 2)]


@pytest.mark.parametrize(("arms", "dropped"), [(50, 0), (51, 51)])
def test_look_alikes_are_followed_through_new_conditions_up_to_a_limit(project, arms, dropped):
    body = "".join(f'    if a == {n}:\n        raise CalcError("twin")\n' for n in range(arms))
    gate = adopted(project, f"def f(a, b):\n{body}")
    gate.replace("def f", "def g")
    gate.replace("raise", "if b: raise")
    assert gate.update().counts["dropped"] == dropped
