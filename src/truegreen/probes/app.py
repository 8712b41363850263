"""The project's WSGI or ASGI app, called as a server would call it."""

from __future__ import annotations

import gc
import sys
from typing import TYPE_CHECKING

from .project_code import resolve

if TYPE_CHECKING:
    from typing import Any

    from .asgi import AsgiHost
    from .wsgi import WsgiHost

_host: WsgiHost | AsgiHost


def load(reference: str, port: int, limit: int, in_loop: bool = False) -> str | None:
    """Import and start the app. Returns the mistake, if the reference names no app."""

    def find() -> tuple[str | None, object]:
        mistake = import_module_of(reference)
        return mistake, None if mistake else resolve(reference)

    mistake: str | None
    if in_loop:
        from .asgi import in_a_loop

        mistake, app = in_a_loop(find)
    else:
        mistake, app = find()
    if mistake:
        return mistake
    _print_django_exceptions()
    return host(app, port, limit, owns_process=True)


def import_module_of(reference: str) -> str | None:
    """Returns the mistake, if there is no such module or it lacks the attribute."""
    module, _, attribute = reference.partition(":")
    if not attribute.strip() or not module.strip() or module.startswith("."):
        return "it is not of the form module:attribute"
    # An import makes objects that stay, so looking for garbage among them is waste.
    gc.disable()
    try:
        found = resolve(f"{module}:")
    except ModuleNotFoundError as error:
        if not f"{module.strip()}.".startswith(f"{error.name}."):
            raise
        return f"there is no module named {error.name!r}"
    finally:
        gc.freeze()
        gc.enable()
    name = attribute.partition("(")[0].partition(".")[0].strip()
    return None if hasattr(found, name) else f"the module has no attribute {name!r}"


def host(app: Any, port: int, limit: int, owns_process: bool = False) -> str | None:
    global _host
    interface = _interface(app) if callable(app) else None
    if interface == "asgi":
        from .asgi import AsgiHost, current_loop

        _host = AsgiHost(app, port, limit, current_loop() if owns_process else None)
    elif interface == "wsgi":
        from .wsgi import WsgiHost

        _host = WsgiHost(app, port, limit)
    else:
        return "it is neither a WSGI nor an ASGI app"
    return None


def loaded() -> Any:
    return _host.app


def handle(
    method: str, target: str, headers: list[tuple[str, str]], body: bytes, stream: int | None
) -> object:
    return _host.handle(method, target, headers, body, stream)


def shut_down() -> None:
    _host.shut_down()


def exit() -> None:
    """The worker is killed afterwards, and tools such as coverage.py save their data at exit."""
    import atexit

    shut_down()
    atexit._run_exitfuncs()


def _interface(app: Any) -> str | None:
    import inspect

    if inspect.iscoroutinefunction(app) or inspect.iscoroutinefunction(type(app).__call__):
        return "asgi"
    signature = inspect.signature(app)
    for interface, count in (("wsgi", 2), ("asgi", 3)):
        try:
            signature.bind(*[None] * count)
        except TypeError:
            continue
        return interface
    return None


def _print_django_exceptions() -> None:
    """Django turns an exception into a 500, and prints it only under DEBUG."""
    signals = sys.modules.get("django.core.signals")
    if signals and not sys.modules["django.conf"].settings.DEBUG:
        import traceback

        signals.got_request_exception.connect(lambda **_: traceback.print_exc(), weak=False)
