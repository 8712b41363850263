"""The `[model]` table, and the adapter that it describes."""

import os
from typing import Any

from truegreen.core.config import Config, Section
from truegreen.core.durations import Duration
from truegreen.replies.openrouter import OPENROUTER_URL, TIMEOUT, OpenRouter


class ModelSettings(Section, frozen=True):
    name: str = ""
    base_url: str = OPENROUTER_URL
    # The name of the variable that holds the key, so that no key has to be committed.
    api_key_env: str | None = None
    timeout: Duration = Duration(TIMEOUT)
    # These go into each request as they are.
    parameters: dict[str, Any] = {}


def configured_model(config: Config) -> OpenRouter:
    model = config.section("model", ModelSettings)
    if not model.name.strip():
        fix = 'add [model] with name = "vendor/model", or play canned replies with --replies'
        raise config.refusal("model", "no model is configured", fix)
    key = os.environ.get(model.api_key_env.strip(), "").strip() if model.api_key_env else None
    if key == "":
        # It is not quoted, in case it is the key itself.
        raise config.refusal("model.api_key_env", "the variable that api_key_env names is not set")
    try:
        return OpenRouter(
            model.name.strip(), key, model.base_url, timeout=model.timeout, **model.parameters
        )
    except (ValueError, TypeError) as error:
        raise config.refusal("model", f"[model]: {error}") from None
