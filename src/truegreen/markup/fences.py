"""A fence's info string."""

import re
from functools import lru_cache

# MyST and recommonmark read what such a fence holds as reST.
RST_FENCES = ("{eval-rst}", "eval_rst")
_INFO = r"(?:\{(?:code|code-block|sourcecode)\})?[{ .]*([\w+#-]*+)(?!=)[ ,:]*(.*)|(.*)"


@lru_cache(maxsize=256)
def read_info(info: str) -> tuple[str, str]:
    """The language and the rest, from the likes of `sh title="x"`, `{.sh}` and `js{1,3}`."""
    if info.isalnum():
        return info.lower(), ""
    found = re.match(_INFO, info.strip())
    assert found is not None
    rest = found[2] or found[3] or ""
    return (found[1] or "").lower(), rest.strip("{} ") if info[:1] == "{" else rest
