"""One page's shell: its variables and files, and the commands that run in it."""

from collections import deque
from contextlib import suppress

from msgspec import Struct

from truegreen.core.messages import to_bytes, to_text
from truegreen.core.step_errors import Blocked, Broken, StepError, Unsupported
from truegreen.core.step_files import NOWHERE
from truegreen.docs.model import Assign, ChangeDir, LocalPipeline, ScriptStop, Step, UnknownWrite
from truegreen.docs.responses.echoed_values import EchoedValues
from truegreen.docs.responses.id_bindings import IdBindings
from truegreen.docs.session.files import PageFiles
from truegreen.docs.session.filters.sandbox import Filter, FilterFailed, Sandbox
from truegreen.docs.session.filters.table import choose_filter
from truegreen.docs.session.variables import Variables
from truegreen.shell.expansion import Expander
from truegreen.shell.placeholders import Placeholders, Undefined
from truegreen.shell.producers import PRODUCERS, produce
from truegreen.shell.syntax import Command, Word

_PIPE = ""


class Streams(Struct, gc=False):
    """Where a command's input comes from and its output goes: to `_PIPE`, or to a file."""

    stdin: bytes | None = None
    stdout: str = _PIPE
    stderr: str = NOWHERE
    appends: bool = False


class PageShell:
    """The state that one page's commands share: variables, files, ids and the exit status."""

    def __init__(
        self, variables: Variables, files: PageFiles, placeholders: Placeholders, sandbox: Sandbox
    ) -> None:
        self.variables = variables
        self.files = files
        self.ids = IdBindings()
        self.placeholders = placeholders
        self._sandbox = sandbox
        # Whether the last step succeeded, so that a command after `&&` runs.
        self.succeeded = True
        # Where the reader's shell has exited, if it has.
        self._stopped: ScriptStop | None = None
        # The page's latest successful writes, whose values later responses should show.
        self.writes: deque[EchoedValues] = deque(maxlen=20)

    def inherit(self, setup: "PageShell") -> None:
        """Start from the variables, files and ids that the setup pages left."""
        self.variables.inherit(setup.variables)
        self.files.written.update(setup.files.written)
        self.ids = setup.ids.copy()

    def why_not_run(self, action: Step | Assign | LocalPipeline) -> str | None:
        """Why the reader's shell would not get to `action`."""
        if self._stopped:
            return f"the shell stops at line {self._stopped.line}, because of {self._stopped.cause}"
        if action.is_conditional and not self.succeeded:
            return "the command before `&&` did not succeed"
        return None

    def stop(self, where: ScriptStop) -> None:
        self._stopped = self._stopped or where

    def end_block(self) -> None:
        if self._stopped and self._stopped.ends_only_block:
            self._stopped = None

    def expander(self, stand_in: str | None = None) -> Expander:
        """An expander for one command. With a `stand_in`, no value is ever missing."""
        self.variables.take_captured()
        return Expander(self.variables.lookup, self.placeholders, stand_in)

    def run(self, action: Assign | UnknownWrite | LocalPipeline | ChangeDir) -> None:
        """Run an action that sends nothing. An error is kept for the steps that use its result."""
        expander = self.expander()
        if isinstance(action, Assign):
            try:
                value = expander.text(action.value)
                self.variables.set(action.name, value, self.variables.take_captured())
            except StepError as problem:
                self.variables.set(
                    action.name, _assignment_error(problem, action.name, action.line)
                )
        elif isinstance(action, LocalPipeline):
            self._run_local(action, expander)
        else:
            with suppress(StepError):
                if isinstance(action, ChangeDir):
                    self.files.enter(expander.text(action.folder))
                else:
                    self._make_unknown(action, expander.text(action.name))

    def withhold(self, action: Assign | LocalPipeline, reason: str) -> None:
        """Block later use of the variable or file that an action would set, had it run."""
        if name := action.name if isinstance(action, Assign) else action.capture:
            self.block_variable(name, reason)
        elif isinstance(action, LocalPipeline):
            self._fail_outputs(
                action, Blocked(f"not sent: its file is not written, as {reason}"), self.expander()
            )

    def lenient(self, word: Word) -> str:
        """Expand a word as far as possible, with `$` for each part that has no value."""
        if isinstance(word, str):
            return self.placeholders.fill(word)
        expander = self.expander()
        texts = []
        for part in word:
            texts.append(self.placeholders.fill(part) if isinstance(part, str) else "$")
            with suppress(StepError):
                texts[-1] = expander.text([part])
        return "".join(texts)

    def _make_unknown(self, action: UnknownWrite, name: str) -> None:
        reason = f"has no value: line {action.line} sets it with a command that is not replayed"
        if action.is_file:
            self.files.write(name, Unsupported(f"`{name}` {reason}"))
        else:
            self.variables.set(name, Undefined(name, reason))

    def capture(self, name: str, printed: bytes, line: int) -> None:
        """`NAME=$(...)`. Nothing and `null` are no value, so `/notes/$ID` is never `/notes/`."""
        value = to_text(printed.replace(b"\0", b"")).rstrip("\n")
        if value.strip() in ("", "null"):
            self.block_variable(
                name, f"the capture on line {line} gave {value.strip() or 'nothing'}"
            )
        else:
            self.variables.set(name, value, frozenset([value]))

    def block_variable(self, name: str, reason: str) -> None:
        """Leave a variable with no value, so that a step which uses it is not sent."""
        self.variables.set(name, Blocked(f"not sent: `${name}` has no value, as {reason}"))

    def streams(self, command: Command, expander: Expander, piped: bytes | None = None) -> Streams:
        streams = Streams(piped)
        for redirect in command.redirects:
            operator, word = redirect.operator, expander.text(redirect.word)
            if not word and operator != "<<":
                raise Broken(f"the name after `{operator}` is empty, so the shell runs nothing")
            if operator in ("<<", "<") and redirect.descriptor == 0:
                streams.stdin = to_bytes(word) if operator == "<<" else self._read(word)
            elif operator == ">&" and (redirect.descriptor, word) == (2, "1"):
                streams.stderr = streams.stdout
            elif operator in (">", ">>") and redirect.descriptor == 2:
                streams.stderr = NOWHERE
            elif operator in (">", ">>") and redirect.descriptor == 1:
                streams.stdout, streams.appends = word, operator == ">>"
            else:
                raise Unsupported(f"the redirect `{redirect.descriptor}{operator}` is not replayed")
        return streams

    def deliver(self, streams: Streams, stdout: bytes, stderr: bytes = b"") -> bytes:
        """Write a command's output where it is redirected. Returns what goes down the pipe."""
        if streams.stdout not in (_PIPE, NOWHERE):
            write = self.files.append if streams.appends else self.files.write
            write(streams.stdout, stderr + stdout if streams.stderr == streams.stdout else stdout)
        piped = stdout if streams.stdout == _PIPE else b""
        return stderr + piped if streams.stderr == _PIPE else piped

    def feed(self, commands: list[Command], expander: Expander) -> bytes | None:
        """What `echo`, `printf` or `cat` would pipe into a request."""
        piped = None
        for command in commands:
            piped, streams = self._produce(command, expander, piped)
            if streams.stdout != _PIPE:
                raise Unsupported(
                    "a pipe from a command whose output is redirected is not replayed"
                )
        return piped

    def filters(self, commands: list[Command], expander: Expander) -> list[tuple[Filter, Streams]]:
        return [
            (
                choose_filter(
                    expander.arguments(command.words), self.files, self._sandbox, command.is_tested
                ),
                self.streams(command, expander),
            )
            for command in commands
        ]

    def filtered(self, filters: list[tuple[Filter, Streams]], piped: bytes) -> tuple[bytes, bytes]:
        """Run the filters. Returns what the last one prints, and the part not redirected."""
        printed = piped
        for run, streams in filters:
            printed = run(piped if streams.stdin is None else streams.stdin)
            piped = self.deliver(streams, printed)
        return printed, piped

    def _read(self, name: str) -> bytes:
        return b"" if name == NOWHERE else self.files.read(name)

    def _produce(
        self, command: Command, expander: Expander, piped: bytes | None
    ) -> tuple[bytes, Streams]:
        name = command.words[0] if command.words else ""
        if name not in PRODUCERS:
            what = f"`{name}`" if name and isinstance(name, str) else "this command"
            raise Unsupported(
                f"a pipe from {what} is not replayed", "pipe from echo, printf or cat"
            )
        streams = self.streams(command, expander, piped)
        return produce(expander.arguments(command.words), streams.stdin, self.files), streams

    def _run_local(self, action: LocalPipeline, expander: Expander) -> None:
        first, *others = commands = action.commands
        try:
            piped = b""
            if first.words[:1] and first.words[0] in PRODUCERS:
                printed, streams = self._produce(first, expander, None)
                piped, commands = self.deliver(streams, printed), others
            _, piped = self.filtered(self.filters(commands, expander), piped)
        except (StepError, FilterFailed) as error:
            failed = Blocked(f"not sent: the command on line {action.line} failed: {error}")
            self._fail_outputs(action, error if isinstance(error, StepError) else failed, expander)
        else:
            if action.capture:
                self.capture(action.capture, piped, action.line)

    def _fail_outputs(self, action: LocalPipeline, problem: StepError, expander: Expander) -> None:
        if action.capture:
            self.variables.set(
                action.capture, _assignment_error(problem, action.capture, action.line)
            )
        for word in action.commands[-1].outputs:
            with suppress(StepError):
                self.files.write(expander.text(word), problem)


def _assignment_error(problem: StepError, name: str, line: int) -> StepError:
    """The error to keep for a variable whose assignment failed.

    If `A=$B` fails because B is undefined, report B. Otherwise report A, so that the fix offered is
    to set A.
    """
    is_its_own = isinstance(problem, Undefined) and problem.name.isidentifier()
    if is_its_own or isinstance(problem, Blocked):
        return problem
    return Undefined(name, f"has no value: on line {line}, {problem}")
