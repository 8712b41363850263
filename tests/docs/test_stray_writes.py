"""Generated pages against generated servers: where writes go, and how often."""

import json
import random
import re
import uuid
from collections import Counter

import pytest

from tests.support.site import reply

COLLECTIONS = ("users", "notes")
ID_STYLES = {
    "small": lambda rng, number: number,
    "large": lambda rng, number: 500_000 + number,
    "uuid": lambda rng, number: str(uuid.UUID(int=rng.getrandbits(128))),
    "prefixed": lambda rng, number: f"rec_{rng.getrandbits(64):016x}",
}


class Store:
    """A REST server that starts with records of other people's, and logs each write."""

    def __init__(self, rng):
        self.rng = rng
        self.style = ID_STYLES[rng.choice(list(ID_STYLES))]
        self.key = rng.choice(["id", "id", "uid", "_id"])
        self.wrapper = rng.choice([None, None, "data"])
        self.created_status = rng.choice([200, 201])
        self.answers_with_all = rng.random() < 0.1
        self.failure_rate = rng.choice([0, 0, 0.2])
        self.ids = {name: [self.style(rng, n) for n in (1, 2, 3)] for name in COLLECTIONS}
        self.created = set()
        # The step that sent each write, and the records that it reached.
        self.writes = []

    def record(self, name, its_id, owner):
        return {self.key: its_id} | ({"user_id": owner} if name == "notes" else {})

    def wrapped(self, value):
        return {self.wrapper: value} if self.wrapper else value

    def answer(self, request):
        path, _, query = request.target.partition("?")
        name, _, rest = path.strip("/").partition("/")
        if name not in COLLECTIONS:
            return reply(404, {"error": "no route"})
        ids, owner = self.ids[name], self.ids["users"][0]
        if request.method != "GET":
            named = [] if rest in ("", "search", "lookup", "ban") else [rest]
            named += re.findall(r'_id": ?"?([\w-]+)', (request.body or b"").decode())
            self.writes.append((query, [(name, each) for each in named if each in map(str, ids)]))
        luck = self.rng.random()
        if luck < self.failure_rate / 2:
            raise ConnectionError("the server hangs up without an answer")
        if luck < self.failure_rate:
            return reply(500, b"<h1>Oops</h1>")
        if (request.method, rest) == ("POST", ""):
            ids.append(self.style(self.rng, len(ids) + 1))
            self.created.add((name, str(ids[-1])))
            records = [self.record(name, each, owner) for each in ids]
            body = records if self.answers_with_all else records[-1]
            return reply(self.created_status, self.wrapped(body))
        if rest in ("", "search"):
            return reply(200, self.wrapped([self.record(name, each, owner) for each in ids]))
        if rest in ("me", "lookup"):
            return reply(200, self.wrapped(self.record(name, ids[0], owner)))
        return reply(204)


def generated_page(rng, store):
    """A page whose sample ids are made up, or are reused for other things, as authors do."""
    samples = [store.style(rng, number) for number in (2, 40, 41)]
    samples += [700_001] if isinstance(samples[0], int) else []
    shown_ids, blocks = [], []
    for number in range(rng.randint(5, 12)):
        name, sample = rng.choice(COLLECTIONS), rng.choice(samples)
        record = store.record(name, sample, rng.choice(samples))
        kind = rng.choice(["list", "me", "search", "lookup", "create", "create", *["write"] * 5])
        method, rest, body, shown = "GET", "", None, record
        if kind == "write":
            name, sample = (
                rng.choice(shown_ids) if shown_ids and rng.random() < 0.8 else (name, sample)
            )
            method, rest, shown = rng.choice(["DELETE", "PUT", "PATCH"]), f"/{sample}", None
            if rng.random() < 0.25:
                method, rest, body = "POST", "/ban", json.dumps({f"{name[:-1]}_id": sample})
        else:
            method = "GET" if kind in ("list", "me") else "POST"
            rest = "" if kind in ("list", "create") else f"/{kind}"
            is_list = kind in ("list", "search") or (kind == "create" and store.answers_with_all)
            shown = json.dumps(store.wrapped([record, "..."] if is_list else record))
            shown = shown[:-1] + " oops" if rng.random() < 0.05 else shown
            shown_ids.append((name, sample))
        blocks.append(written(rng, method, f"/{name}{rest}?step={number}", body, shown))
    return "".join(blocks)


def written(rng, method, target, body, shown):
    form = rng.choice(["curl", "curl", "httpie", "http"])
    if form == "http":
        command = f"{method} {target} HTTP/1.1\nHost: localhost" + (f"\n\n{body}" if body else "")
    elif form == "httpie":
        command = f"http {method} 'localhost{target}'" + (f" --raw '{body}'" if body else "")
    else:
        command = f"curl -X {method} 'localhost{target}'" + (f" -d '{body}'" if body else "")
    marker = "<!-- doccheck -->\n" if shown and rng.random() < 0.5 else ""
    text = f"## Step\n\n{marker}```{'http' if form == 'http' else 'sh'}\n{command}\n```\n\n"
    return text + (f"```json\n{shown}\n```\n\n" if shown else "")


@pytest.mark.parametrize("batch", range(4))
def test_a_write_reaches_only_what_its_step_names_or_the_run_created_and_only_once(site, batch):
    outcomes = Counter()
    for seed in range(batch * 50, batch * 50 + 50):
        rng = random.Random(seed)
        store = Store(rng)
        page = generated_page(rng, store)
        site.api.answer = store.answer
        report = site.check(page, all=True, only=["recipes"])
        assert report.verdict != "refused", report.findings
        steps = {re.search(r"step=\d+", each)[0]: each for each in page.split("## Step")[1:]}
        assert max(Counter(step for step, _ in store.writes).values(), default=1) == 1, seed
        for step, records in store.writes:
            for name, its_id in records:
                is_named = re.search(rf'(?:/|: "?){its_id}[?"}}]', steps[step])
                assert is_named or (name, its_id) in store.created, (seed, step, its_id, page)
                outcomes["as written" if is_named else "redirected"] += 1
        outcomes["held back"] += sum("did not create" in each.message for each in report.findings)
    assert min(outcomes[each] for each in ("as written", "redirected", "held back")) > 0, outcomes
