"""Sends a prompt to a model, and takes the plan out of its reply."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from truegreen.replies.adapters import Adapter, reply_to
from truegreen.replies.errors import EmptyPlan
from truegreen.replies.extraction import extract_json
from truegreen.replies.keys import key_list, require_key

if TYPE_CHECKING:
    from truegreen.replies.choice import Pick


class Executor:
    """Asks an adapter, and takes the plan out of its reply as `extract_json` does."""

    def __init__(
        self,
        adapter: Adapter,
        keys: Collection[str] = (),
        *,
        pick: "Pick" = "first",
        strict: bool = False,
        into: Any = None,
    ) -> None:
        if not callable(getattr(adapter, "complete", None)):
            raise ValueError("an Executor needs an adapter; for canned replies, pass a DryRun")
        self.adapter = adapter
        self._keys = key_list(keys)
        self._options: dict[str, Any] = {"pick": pick, "strict": strict, "into": into}

    def run(self, prompt: str) -> Any:
        reply = reply_to(prompt, self.adapter)
        plan = extract_json(reply, self._keys, prompt=prompt, **self._options)
        if self._options["into"] is None:
            require_key(plan, self._keys)
            if plan in (None, {}, []):
                raise EmptyPlan("parsed plan is empty")
        return plan
