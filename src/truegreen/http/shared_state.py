"""Signs that a server keeps state outside its own folder, where another instance would meet it."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# This is looked at for every page, and a server's files are seldom deep in the tree.
_MOST_FILES = 2000
_NOT_STATE = ("__pycache__", "node_modules")
# Asked for port 0, Linux gives one from here up.
_FIRST_EPHEMERAL_PORT = 32768
_LISTEN = "0A"


def file_states(root: Path) -> dict[str, tuple[int, int]]:
    """The time and size of the files nearest to the project's root, hidden folders aside."""
    states: dict[str, tuple[int, int]] = {}
    folders = deque([str(root)])
    while folders and len(states) < _MOST_FILES:
        with suppress(OSError):
            for entry in sorted(os.scandir(folders.popleft()), key=lambda each: each.name):
                status = entry.stat(follow_symlinks=False)
                if not entry.is_dir(follow_symlinks=False):
                    states[entry.path] = status.st_mtime_ns, status.st_size
                elif not (entry.name.startswith(".") or entry.name in _NOT_STATE):
                    folders.append(entry.path)
    return states


def reaches_outside(group: int, port: int, folder: str) -> bool:
    """Whether a process group holds more than its `port` and its `folder`, as far as /proc shows.

    That is a file open for writing elsewhere, a second fixed port, or a connection to another
    program.
    """
    own = (os.path.realpath(folder) + "/", "/dev/", "/proc/", "/memfd:")
    inodes = set()
    for name, is_written in _open_files(group):
        if name.startswith("socket:["):
            inodes.add(name[8:-1])
        elif is_written and name.startswith("/") and not name.startswith(own):
            return True
    sockets = [row for row in _tcp_sockets() if row[9] in inodes]
    listening = {_port(row[1]) for row in sockets if row[3] == _LISTEN}
    if any(each != port and each < _FIRST_EPHEMERAL_PORT for each in listening):
        return True
    return any(listening.isdisjoint((_port(row[1]), _port(row[2]))) for row in sockets)


def _open_files(group: int) -> Iterator[tuple[str, bool]]:
    for process in Path("/proc").glob("[0-9]*"):
        # A process may end, or close a file, while we look.
        with suppress(OSError):
            for link in (
                (process / "fd").iterdir() if os.getpgid(int(process.name)) == group else ()
            ):
                with suppress(OSError):
                    # The mode of such a link is that in which the file was opened.
                    yield os.readlink(link), bool(link.lstat().st_mode & 0o200)


def _tcp_sockets() -> Iterator[list[str]]:
    """The columns are in proc_net(5): 1 is the local address, 2 the remote, 3 the state."""
    for table in Path("/proc/net").glob("tcp*"):
        yield from map(str.split, table.read_text().splitlines()[1:])


def _port(address: str) -> int:
    return int(address.rpartition(":")[2], 16)
