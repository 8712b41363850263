import pytest

REPLY = '```json\n{"why": "é"}\n```\n```json\n{"helm": 90071992547409931234567,}\n```\n'


def test_prints_the_value_from_stdin(project):
    result = project.run("extract", "--key", "orders", "--key", "helm", stdin=REPLY)
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout == '{"helm": 90071992547409931234567}\n'


def test_reads_a_file_as_windows_saves_it_in_any_locale(project):
    project.write("reply.md", ("\ufeff" + REPLY.replace("\n", "\r\n")).encode())
    result = project.run("extract", "reply.md", env={"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert result.report == {"why": "é"}


def test_reads_a_pipe_by_its_name(project):
    assert project.run("extract", "/dev/stdin", stdin="[1, 2]").report == [1, 2]


@pytest.mark.parametrize(
    ("arguments", "reply", "said"),
    [
        (["--key", "orders"], REPLY, "fail[empty-plan]: parsed plan is empty"),
        (["--key", "helm", "--strict"], REPLY, "<stdin>:5: fail[reply-malformed]: strict JSON"),
        (["--pick", "only"], REPLY, "<stdin>:5: fail[reply-ambiguous]"),
        ([], '{"a": [1', "<stdin>:1: fail[reply-truncated]"),
        ([], "", "fail[no-json]: the reply is empty"),
    ],
)
def test_without_a_value_says_why_and_exits_1(project, arguments, reply, said):
    result = project.run("extract", *arguments, stdin=reply)
    assert (result.exit_code, result.stdout) == (1, "")
    assert said in result.stderr


def test_unreadable_input_is_refused(project):
    project.write("wide.md", "{}".encode("utf-16"))
    for name in ("wide.md", "absent.md"):
        result = project.run("extract", name)
        assert (result.exit_code, result.stdout) == (2, "")
        assert "unreadable-file" in result.stderr


def test_input_past_the_limit_is_refused(project):
    result = project.run("extract", stdin="{}" + " " * 32 * 2**20)
    assert result.exit_code == 2
    assert "limit of 32 MiB" in result.stderr
