"""Words, and what `echo`, `printf` and `cat` print, beside real bash."""

import subprocess

import pytest

from tests.curl.replay import MemoryFiles
from tests.support.tools import require
from truegreen.core.messages import to_bytes
from truegreen.core.step_errors import Broken, Unsupported
from truegreen.docs.clients import PROGRAMS
from truegreen.shell.expansion import MAX_EXPANDED, Expander
from truegreen.shell.placeholders import Placeholders, Undefined
from truegreen.shell.producers import produce
from truegreen.shell.transcript import read_transcript

MEBIBYTE = "x" * 2**20
VALUES = {"A": "a", "E": "", "S": " b c ", "T": "d\te"}


def bash(script):
    command = [require("bash"), "--norc", "-c", script]
    environment = {**VALUES, "LC_ALL": "C.UTF-8"}
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout


def parsed(text):
    _, statement = read_transcript(f"$ {text}\n", PROGRAMS)
    if problem := statement.problem or statement.pipelines[0].problem:
        raise problem
    return statement.pipelines[0].commands[0]


def expander(values=VALUES):
    return Expander(values.get, Placeholders({"KEY": "k"}))


def arguments(text):
    return expander().arguments(parsed(text).words)


def assigned(text, values=VALUES):
    ((_, value),) = parsed(text).assignments
    return expander(values).text(value)


@pytest.mark.parametrize(
    "words",
    [
        "$E",
        '"$E" $E""',
        "$T",
        "$S",
        "$A$S$A",
        "$E$S$E",
        "${U-x} ${E-x} ${E:-x}",
        "${U:+x} ${E+x} ${A:+x}",
        "${A:?}",
        "'' $E''",
        r"""$"a b" "a\"\$\`\\\b" "$'a'" "a$" $ a\ b""",
        'a\\\nb "a\\\nb" $\\\nA',
        "${U:-$S} ${U:-\"$S\"} ${U:-'a b'} ${U:-a\\ b}",
        '"${U:-a  b}" "${U:-$S}" "${U:-"a b"}" ${U:-"a"b}',
        "{a} '{a,b}' {a','b} a,{b} a~ a=b~ '*'",
        r"$'\x41\u00e9\U0010ffff\101\n'",
    ],
)
def test_words_give_the_arguments_that_bash_gives(words):
    ours = b"".join(to_bytes(each) + b"\0" for each in arguments(f": {words} end")[1:])
    assert ours == bash(rf"printf '%s\0' {words} end")


@pytest.mark.parametrize("value", ["$S", "${U:-x}", "${U:+x}", "${A+x}", "{a,b}", "*"])
def test_an_assignment_gives_the_value_that_bash_gives(value):
    assert to_bytes(assigned(f"V={value}")) == bash(f'V={value}; printf %s "$V"')


@pytest.mark.parametrize(
    ("word", "problem"),
    [
        ("{a,b}", Unsupported),
        ("{1..3}", Unsupported),
        ("{a,'b'}c", Broken),
        ("a=~/x", Unsupported),
        ("*", Unsupported),
        ("“a”", Broken),
        ("$$", Unsupported),
        ("`a", Broken),
        ("`a`", Unsupported),
        ('"`a`"', Unsupported),
        ("<id>", Undefined),
        ("1<id>", Undefined),
        ("$A<id>", Undefined),
        (">", Broken),
        ("<(a)", Unsupported),
        ("\"${U:-'a'}\"", Unsupported),
        (r'"${U:-\}}"', Unsupported),
        ('"${U:-"$A"b}"', Unsupported),
    ],
)
def test_a_word_that_bash_would_rewrite_or_refuse_is_not_guessed(word, problem):
    with pytest.raises(problem):
        arguments(f": {word}")


@pytest.mark.parametrize(
    "document",
    [
        '<<END\n"$A"\nEND',
        "<<END\n\\\" \\$A \\\\ \\b $'a'\nEND",
        "<<END\na\\\nEND\nEND",
        "<<'END'\n$A\\\nEND",
        "<<END\na\n\tEND\nEND",
        "<<-END\n\ta\n\tEND",
        "<<< a",
        "<<< $A",
        "<<< {a,b}",
    ],
)
def test_a_here_document_holds_what_it_holds_in_bash(document):
    (redirect,) = parsed(f"cat {document}").redirects
    printed = bash(f'{{ read -rd "" V; printf "%s\\n" "$V"; }} {document}')
    assert to_bytes(expander().text(redirect.word)) == printed


def test_a_here_document_with_no_last_line_is_not_blamed_on_spaces():
    with pytest.raises(Broken, match=r"never closed$"):
        parsed("cat <<END\na")


@pytest.mark.parametrize(
    ("text", "redirects"),
    [
        ("<a >b", [(0, "<", "a"), (1, ">", "b")]),
        ("&>a <b", [(1, ">", "a"), (2, ">&", "1"), (0, "<", "b")]),
        ("2>a", [(2, ">", "a")]),
        ("&>a", [(1, ">", "a"), (2, ">&", "1")]),
        ("|& b", [(2, ">&", "1")]),
    ],
)
def test_a_redirect_is_for_the_descriptor_that_it_names(text, redirects):
    command = parsed(f": {text}")
    assert [(each.descriptor, each.operator, each.word) for each in command.redirects] == redirects
    assert command.words == [":"]


@pytest.mark.parametrize("word", ["$(\na\n)", "a`\nb\n`"])
def test_a_substitution_may_span_lines(word):
    assert parsed(f": {word} end").words[2:] == ["end"]


def test_a_dollar_may_end_the_text():
    _, statement = read_transcript("curl a$", PROGRAMS)
    assert statement.pipelines[0].commands[0].words == ["curl", "a$"]


def test_a_backslash_and_a_space_may_end_the_text():
    _, statement = read_transcript("curl a \\ ", PROGRAMS)
    assert "follows the backslash" in str(statement.pipelines[0].problem)


def test_a_placeholder_is_filled_in_an_argument_and_in_a_value():
    assert arguments(": KEY") == [":", "k"]
    assert (assigned("V=KEY"), assigned("A+=KEY")) == ("k", "ak")
    assert expander().text(parsed(": <<< KEY").redirects[0].word) == "k\n"


@pytest.mark.parametrize(("value", "named"), [("${E:?x}", "$E"), ("<id>", "<id>")])
def test_what_has_no_value_is_named_as_it_is_written(value, named):
    with pytest.raises(Undefined) as caught:
        assigned(f"V={value}")
    assert str(caught.value) == f"`{named}` has no value"


def test_variables_may_expand_to_the_limit():
    assert len(assigned("V=" + "$M" * (MAX_EXPANDED >> 20), {"M": MEBIBYTE})) == MAX_EXPANDED


@pytest.mark.parametrize(
    "command",
    [
        r"echo 'a\tb'",
        r"echo -n -e 'a\tb'",
        r"echo -eE 'a\tb'",
        "printf -",
        "printf '%s%%%s' a b c",
        r"printf %b 'a\tb'",
        "printf '%d %i %d' 1 -2",
    ],
)
def test_a_command_prints_what_it_prints_in_bash(command):
    assert produce(arguments(command), None, MemoryFiles()) == bash(command)


@pytest.mark.parametrize(("command", "printed"), [("cat", b"in"), ("cat f - f", b"1in1")])
def test_cat_joins_its_files_and_its_input(command, printed):
    assert produce(arguments(command), b"in", MemoryFiles(f=b"1")) == printed


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("printf", Broken),
        (r"printf %b '\101'", Unsupported),
        ("printf %d 010", Unsupported),
        (r"echo -e 'a\cb'", Unsupported),
        (r"echo $'\U00110000'", Unsupported),
    ],
)
def test_output_that_cannot_be_replayed_is_not_guessed(command, problem):
    with pytest.raises(problem):
        produce(arguments(command), None, MemoryFiles())


def test_printf_may_print_up_to_the_limit():
    words = ["printf", "%s", *[MEBIBYTE] * (MAX_EXPANDED >> 20)]
    assert len(produce(words, None, MemoryFiles())) == MAX_EXPANDED
    with pytest.raises(Unsupported, match="limit of 64 MiB"):
        produce([*words, "x"], None, MemoryFiles())
