"""The scripts of a package.json, as shell lines that change no file and watch none."""

import re

# A command that only calls another script: `npm run lint`, `yarn lint`, `pnpm test`.
_CALL = re.compile(
    r"(?<![^\s;&|(])(?:(?:npm|pnpm|yarn|bun)(?: (?:run|run-script))?|node --run)(?: -s| --silent)?"
    r" +([\w:.-]+)(?: -s| --silent)?(?=\s*(?:$|[;&|)]))"
)
_COMMAND = re.compile(r"[^;&|()\n]+")
_FIXERS = (
    (r"\bprettier\b", r" (?:--write|-w)(?!\S)", " --check"),
    (
        r"\b(?:eslint|stylelint|oxlint|tslint|biome|standard|xo|lint)\b",
        r" --(?:fix-type[ =]\S+|fix|write|apply|apply-unsafe|unsafe)(?!\S)",
        "",
    ),
    (r"\b(?:jest|vitest)\b", r" (?:-u|--update(?:Snapshot)?|--watch(?:All)?)(?!\S)", ""),
    (r"\b(?:ava|mocha)\b", r" (?:--update-snapshots|--watch|-w)(?!\S)", ""),
    (r"\bava\b", r" -u(?!\S)", ""),
    (r" --test\b", r" (?:--test-update-snapshots|--watch)(?!\S)", ""),
)
_MAX_CALLS = 200


def shell_line(scripts: dict[str, str], name: str) -> str | None:
    """A script with its `pre` and `post` scripts, and with the scripts it calls written out."""
    budget = iter(range(_MAX_CALLS))

    def written_out(name: str) -> str:
        parts = [scripts[each] for each in (f"pre{name}", name, f"post{name}") if scripts.get(each)]
        parts = [_CALL.sub(inlined, part) for part in parts]
        return parts[0] if len(parts) == 1 else " && ".join(f"( {part}\n)" for part in parts)

    def inlined(call: re.Match[str]) -> str:
        before = call.string[: call.start()].rstrip()
        # After `cd`, or as another command's argument, it is not this package's plain script.
        is_plain = before[-1:] in ("", ";", "&", "|", "(") and not re.search(r"\bcd ", before)
        if not is_plain or not scripts.get(call[1]) or next(budget, None) is None:
            return call[0]
        return f"( {written_out(call[1])}\n)"

    return _COMMAND.sub(_disarmed, written_out(name)) if scripts.get(name) else None


def _disarmed(command: re.Match[str]) -> str:
    text = command[0]
    for tool, option, replacement in _FIXERS:
        if re.search(tool, text):
            text = re.sub(option, replacement, text)
    return text
