"""Live values as they may be written into a page: with no secret, and nothing of this machine."""

import getpass
import os
import re
from contextlib import suppress
from functools import cache
from typing import Any

from truegreen.core.secrets import MASK
from truegreen.core.word_shapes import looks_random
from truegreen.docs.responses.echoed_values import describes_a_value
from truegreen.docs.responses.find_ids import id_owner
from truegreen.docs.responses.id_bindings import IdBindings
from truegreen.docs.responses.json_diff import ABSENT
from truegreen.docs.responses.json_paths import JsonPath, key_at
from truegreen.docs.responses.volatile import names_a_digest
from truegreen.docs.run.masking import Masking, is_secret_at

_DOTS = "..."
_LONGEST_VALUE = 2**16
_MOST_KEYS = 2**14
_TOKEN = r"[\w+=~-]{8,}"
_ORIGIN = r"https?://[\w.-]+(?::\d+)?"
_PATH = r"""(?:(?<![\w.$:/}-])|(?<=file://)|(?<=\w:))/[\w.@+-]+(?:/[^\s"',;:)<>]*)?"""
_WINDOWS_PATH = r"""\b[A-Za-z]:\\[^\s"',;)<>]+"""
# A server in a container has these folders, with other content than here.
_SYSTEM_FOLDERS = r"/(?:home|Users|root|tmp|var|private|opt|usr|etc|mnt|srv|nix|proc|run)/"
_ADDRESS = (
    r"(?<![\w.])(?:(?:127\.\d+|10\.\d+|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+"
    r"(?![\w.]\d)(?::\d+)?|(?:localhost|0\.0\.0\.0|\[::1?\]):\d+|fe80::[\w:%]+)"
)


class LeftAlone(Exception):
    """No edit would make the step true without harming the page."""


class SafeValues:
    """Cleans live values of secrets, random strings and local details, for writing in a page.

    `command` is the step's source, which tells what the page calls the server.
    """

    def __init__(self, masking: Masking, ids: IdBindings, command: str) -> None:
        self._masking = masking
        self._ids = ids
        self._command = command

    def scalar(self, live: Any, path: JsonPath, shown: Any) -> Any:
        """What to write for `live` in place of `shown`, which is `ABSENT` for a new value.

        Raises `LeftAlone` rather than replace an example with a detail of this machine, or a
        placeholder such as `<your config>` with what it stands for here.
        """
        if is_secret_at(path, live):
            return _DOTS
        if not isinstance(live, str):
            return live if self._masking.mask(str(live)) == str(live) else _DOTS
        if len(live) > _LONGEST_VALUE:
            raise LeftAlone
        old = shown if isinstance(shown, str) else ""
        text = self._masking.mask(self._ids.shown_for(live))
        text = text if MASK in live else text.replace(MASK, _DOTS)
        text = self._without_random(text, key_at(path), shown)
        plain = _without_machine(text, old)
        if old and (plain != text or (describes_a_value(old) and text != _DOTS)):
            raise LeftAlone
        return plain.replace("$BASE", self._name_of_server(old))

    def check_keys(self, key: str | int, live: Any) -> None:
        """Raise `LeftAlone` if a new key is itself a secret, or a detail of this machine."""
        names, unseen = {key} if isinstance(key, str) and live is not ABSENT else set(), [live]
        while unseen and len(names) <= _MOST_KEYS:
            value = unseen.pop()
            names.update(value if isinstance(value, dict) else ())
            if isinstance(value, dict | list):
                unseen += value.values() if isinstance(value, dict) else value[:_MOST_KEYS]
        for name in names:
            if looks_random(name, 16) or _without_machine(self._masking.mask(name), "") != name:
                raise LeftAlone

    def _without_random(self, text: str, key: str, shown: Any) -> str:
        """`text` with dots for each random string. It may be a secret, and next time it differs.

        Ids and digests are public, and are written unless the page has a placeholder for them.
        """
        is_stand_in = isinstance(shown, str) and not looks_random(shown.rpartition(":")[2])
        if (id_owner(key) is not None or names_a_digest(key)) and not is_stand_in:
            return text

        def replacement(token: re.Match[str]) -> str:
            own = self._ids.shown_for(token[0])
            is_on_page = own != token[0] or (isinstance(shown, str) and own in shown)
            return own if is_on_page or not looks_random(own) else _DOTS

        is_base64 = "/" in text[1:] and "." not in text and text[0] != "/" and looks_random(text)
        return _DOTS if is_base64 else re.sub(_TOKEN, replacement, text)

    def _name_of_server(self, shown: str) -> str:
        """The origin that the page already uses for the target, if the shown value has it."""
        found = re.search(_ORIGIN, shown)
        is_target = found and (found[0] in self._command or re.search(_ADDRESS, found[0]))
        return found[0] if found and is_target else "$BASE"


def _without_machine(text: str, shown: str) -> str:
    """`text` with dots for each local path, address and name, unless `shown` has it too."""

    def replacement(found: re.Match[str]) -> str:
        is_route = found[0][0] == "/" and not _is_local_path(found[0])
        return found[0] if is_route or found[0] in shown else _DOTS

    return _machine_details().sub(replacement, text)


def _is_local_path(path: str) -> bool:
    """Whether it is a path on a disk, as opposed to a URL's such as `/notes/1`."""
    start = "/".join(path.split("/")[:3])
    is_home = path == os.path.expanduser("~")
    return bool(is_home or re.match(_SYSTEM_FOLDERS, path) or _exists(start))


@cache
def _exists(start: str) -> bool:
    return start.count("/") == 2 and os.path.exists(start)


@cache
def _machine_details() -> re.Pattern[str]:
    names = {os.uname().nodename, os.uname().nodename.partition(".")[0]}
    with suppress(KeyError, OSError):
        names.add(getpass.getuser())
    # These are on countless machines, and are everyday values too.
    names -= {"", "localhost", "root", "admin", "user", "app", "test", "runner", "node", "dev"}
    words = [rf"(?<![\w.-]){re.escape(name)}(?![\w-])" for name in sorted(names, key=len)[::-1]]
    return re.compile("|".join([_PATH, _WINDOWS_PATH, _ADDRESS, *words]))
