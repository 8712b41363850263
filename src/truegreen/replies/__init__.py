"""JSON out of a model's reply, and the adapters that fetch one."""

from truegreen.replies.adapters import Adapter, DryRun, Retrying, is_retryable
from truegreen.replies.errors import (
    AdapterError,
    Ambiguous,
    EmptyPlan,
    EmptyResponse,
    ExtractError,
    Invalid,
    Malformed,
    NoJSON,
    Refused,
    ReplyError,
    ServiceError,
    TransportError,
    Truncated,
)
from truegreen.replies.executor import Executor
from truegreen.replies.extraction import extract_json
from truegreen.replies.openrouter import OpenRouter

__all__ = [
    "Adapter",
    "AdapterError",
    "Ambiguous",
    "DryRun",
    "EmptyPlan",
    "EmptyResponse",
    "Executor",
    "ExtractError",
    "Invalid",
    "Malformed",
    "NoJSON",
    "OpenRouter",
    "Refused",
    "ReplyError",
    "Retrying",
    "ServiceError",
    "TransportError",
    "Truncated",
    "extract_json",
    "is_retryable",
]
