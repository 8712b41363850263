import subprocess
import sys

PROGRAM = """
import sys
from pathlib import Path
from truegreen.core.config import Config
from truegreen.docs.claims import check_claims
from truegreen.docs.pages import Page
from truegreen.docs.settings import KINDS, DocsSettings
from truegreen.markup.reading import read_blocks

page = Page("a.md", b"# Notes\\n\\nRun:\\n\\n<!-- doccheck -->\\n```sh\\ncurl $BASE/a?b=c\\n```\\n")
assert len(read_blocks(page.text, page.path)) == 4
check_claims(Config(Path.cwd()), DocsSettings(), [page], KINDS, [], [], print)
print(*sys.modules)
"""


def test_a_plain_page_of_recipes_loads_no_parser_and_no_other_check():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    loaded = done.stdout.split()
    assert [name for name in loaded if ".claims." in name] == ["truegreen.docs.claims.hints"]
    assert "pyromark" not in loaded
