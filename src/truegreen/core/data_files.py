"""JSON, YAML and TOML files as plain values."""

from typing import Any

from truegreen.core.config import parse_toml
from truegreen.core.findings import Refusal
from truegreen.core.yaml_files import load_yaml


def parse_document(text: str, name: str) -> Any:
    """The suffix of `name` tells the format, and without one the first character does."""
    lower = name.lower()
    if lower.endswith(".toml"):
        return parse_toml(text, name, "unreadable-file")
    is_json = lower.endswith((".json", ".jsonc", ".json5"))
    if is_json or (not lower.endswith((".yaml", ".yml")) and text.lstrip().startswith("{")):
        import pyjson5

        try:
            return pyjson5.decode(text, maxdepth=200)
        except pyjson5.Json5Exception as error:
            message = f"not valid JSON: {error.message}"
            raise Refusal("unreadable-file", message, path=name) from None
    return load_yaml(text, name, "unreadable-file").value
