"""Recognises entries in the format of tsouza/cerberus, which `update` takes over."""

from truegreen.rejections.catalogue.shards import Stored, shard_name


def is_foreign(stored: Stored) -> bool:
    """That format has our keys and fields, but words its evidence otherwise.

    Such evidence cannot be compared with ours, so today's is taken as the starting point. The
    format shows in a shard's name (`a__b.go.json`), and in callers that are bare names.
    """
    path, evidence = stored.key.partition(":")[0], stored.entry.get("evidence")
    if not isinstance(evidence, dict) or not path.endswith(".go"):
        return False
    callers = evidence.get("callers")
    has_bare_callers = isinstance(callers, list) and any(isinstance(x, str) for x in callers)
    is_named_so = shard_name(path) != stored.shard.name == f"{path.replace('/', '__')}.json"
    return has_bare_callers or is_named_so
