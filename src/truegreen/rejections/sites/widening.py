"""Whether an edit opened a new way to a site."""

from truegreen.rejections.sites.model import Evidence


def widened(old: Evidence, new: Evidence) -> list[str]:
    """Each fact by which `new` lets more input reach the site; none after a harmless edit."""
    raise NotImplementedError
