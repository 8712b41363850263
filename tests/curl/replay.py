"""Plan and perform words against the recorder's answers, with no socket between."""

from tests.support.recorder import answer
from truegreen.core.step_errors import MissingFile
from truegreen.curl.invocation import plan
from truegreen.curl.transfers import perform


class MemoryFiles(dict):
    def read(self, name):
        if name not in self:
            raise MissingFile(name)
        return self[name]

    def write(self, name, data):
        self[name] = data


def replay(words, files=None, stdin=None, defaults=(), same_server=None):
    files = MemoryFiles() if files is None else files
    invocation = plan(words, files, stdin, defaults)
    return perform(invocation, lambda _, request, *rest: answer(request), files, same_server)
