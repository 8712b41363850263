"""Each request leaves once, and only after the answer before it has been judged."""

import json
import os
import signal
import subprocess
import sys

from tests.support.site import block, codes, reply


def test_a_response_in_a_zsh_fence_is_compared(site):
    shown = block("curl $BASE/ok # -> 200", '{"ok": VALUE}', language="zsh")
    assert codes(site.check(shown.replace("VALUE", "false"))) == ["body-mismatch"]
    assert site.check(shown.replace("VALUE", "true")).verdict == "green"


def test_a_job_that_dies_is_unmeasured_and_its_writes_are_not_sent_again(project, api):
    def kill_the_job(request):
        children = subprocess.run(["pgrep", "-P", str(run.pid)], capture_output=True).stdout
        for child in children.split():
            os.kill(int(child), signal.SIGKILL)
        return reply(200)

    api.answers["POST /charge"] = kill_the_job
    project.write("a.md", block("curl $BASE/ok # -> 200"))
    project.write("b.md", block("curl -X POST $BASE/charge # -> 200"))
    command = [sys.executable, "-m", "truegreen", "docs", "--json", "--jobs", "2", "--url", api.url]
    run = subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE)
    findings = json.loads(run.communicate()[0])["findings"]
    assert [(each["code"], each["path"]) for each in findings] == [("job-died", "b.md")]
    assert (run.returncode, api.targets().count("POST /charge")) == (3, 1)
