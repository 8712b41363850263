"""`python -m benchmarks.hunt`: `rejections hunt` against a blind mutator, on sqlglot and DuckDB.

Both look for SQL that DuckDB's parser accepts and sqlglot's rejects, and are scored by the number
of places in sqlglot at which they find some. SQLGLOT_CHECKOUT names a checkout, whose tests then
give both their seeds. Without it, the installed sqlglot is used, with a few seeds of our own.
"""

import argparse
import importlib.util
import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import TRUEGREEN, run

# Statements that name files or other hosts. They would only be parsed, but neither tool sends them.
_HELD_BACK = r"(?i)install|load|attach|import|export|pragma|copy"
_SOURCES = ["parser.py", "tokens.py", "tokenizer_core.py", "parsers/duckdb.py"]

_SEEDS = """
SEEDS = [
    "SELECT a, CAST(b AS INT), [1, 2][1], {'k': 1} FROM t WHERE a IN (1, 2) ORDER BY a LIMIT 3",
    "WITH c AS (SELECT 1) SELECT CASE WHEN a THEN b ELSE c::TEXT END FROM c JOIN d USING (a)",
    "SELECT EXTRACT(year FROM d), sum(a) OVER (PARTITION BY b), INTERVAL 1 DAY FROM t GROUP BY ALL",
    "CREATE TABLE t (a INT PRIMARY KEY, b STRUCT(c INT) REFERENCES u (b) ON DELETE CASCADE)",
    "INSERT INTO t VALUES (1, 'a') ON CONFLICT DO NOTHING",
    "SELECT * FROM t PIVOT (sum(a) FOR b IN (1, 2))",
]
"""

_SIDES = """
import logging, duckdb, sqlglot

logging.disable()
database = duckdb.connect(config={"enable_external_access": False, "threads": 1})

def subject(sql):
    return sqlglot.parse(sql, read="duckdb")

def reference(sql):
    return database.extract_statements(sql)

def place(sql):
    \"\"\"Where sqlglot rejects SQL that DuckDB accepts, as the traceback shows it.\"\"\"
    try:
        reference(sql)
        subject(sql)
    except (sqlglot.ParseError, sqlglot.TokenError) as error:
        while isinstance(error.__cause__, sqlglot.errors.SqlglotError):
            error = error.__cause__
        step, frames = error.__traceback__, []
        while step:
            if step.tb_frame.f_code.co_name != "raise_error":
                frames.append(f"{step.tb_frame.f_code.co_filename}:{step.tb_lineno}")
            step = step.tb_next
        return frames[-1]
    except Exception:
        return None
"""

_BLIND_MUTATOR = f"""
import ast, json, pathlib, random, re, sys, time
from sides import place, reference

def is_valid(sql):
    try:
        return not re.search({_HELD_BACK!r}, sql) and bool(reference(sql))
    except Exception:
        return False

trees = [ast.parse(path.read_bytes()) for path in sorted(pathlib.Path("tests").rglob("*.py"))]
texts = [x.value for tree in trees for x in ast.walk(tree) if isinstance(x, ast.Constant)]
texts = sorted({{x for x in texts if isinstance(x, str) and len(x) < 300}})
chance, began, found = random.Random(int(sys.argv[2])), time.monotonic(), {{}}
waiting = [sql for sql in texts if is_valid(sql)]
seeds = [re.findall(r"\\w+|'[^']*'|\\S", sql) for sql in waiting]
words = [token for seed in seeds for token in seed]
while time.monotonic() < began + float(sys.argv[1]):
    tokens = list(chance.choice(seeds))
    for _ in range(chance.randint(1, 2)):
        at = chance.randrange(len(tokens) + 1)
        tokens[at : at + chance.randrange(2)] = chance.choices(words, k=chance.randrange(2))
    sql = waiting.pop() if waiting else " ".join(tokens)
    if not re.search({_HELD_BACK!r}, sql):
        found.setdefault(place(sql), sql)
print(json.dumps([sql for where, sql in found.items() if where]))
"""

_COUNT_PLACES = """
import json, sys, sides
print(len({sides.place(sql) for sql in json.load(open(sys.argv[1]))} - {None}))
"""

_CONFIG = f"""
python = {json.dumps(sys.executable)}

[rejections.heads.duckdb]
sources = {json.dumps([f"sqlglot/{name}" for name in _SOURCES])}
helpers = ["raise_error"]
subject = {{ call = "sides:subject", rejects = ["ParseError", "TokenError"] }}
reference = {{ call = "sides:reference", rejects = ["duckdb.ParserException"] }}
control = "SELECT 1"
hunt.skip = ['{_HELD_BACK}']
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.hunt")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    seconds, seed = arguments.seconds, str(arguments.seed)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project").resolve()
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        write_project(root)
        print("| Tool | Search | Wall time | Places, confirmed | Sites reached |")
        print("|---|---|---|---|---|")
        began = time.monotonic()
        found = json.loads(run([sys.executable, "blind.py", str(seconds), seed], root))
        _print_row(root, "blind mutator", seconds, began, found, "")
        for each in (seconds / 4, seconds):
            began = time.monotonic()
            command = [TRUEGREEN, "rejections", "hunt", "--json", "--seed", seed, f"--time={each}s"]
            report = json.loads(run(command, root, exits=(0, 1)))
            found = [x["trigger"] for x in report["findings"] if x["code"] == "wrong-rejection"]
            reached = f"{report['counts']['reached']} of {report['counts']['sites']}"
            _print_row(root, "`hunt`", each, began, found, reached)


def write_project(root: Path) -> None:
    checkout = os.environ.get("SQLGLOT_CHECKOUT")
    installed = importlib.util.find_spec("sqlglot")
    if not importlib.util.find_spec("duckdb") or not (checkout or installed):
        sys.exit("sqlglot and duckdb are needed: install the `bench` dependency group")
    package = Path(checkout, "sqlglot") if checkout else Path(installed.origin).parent
    # Compiled modules would be imported in place of the sources.
    shutil.copytree(package, root / "sqlglot", ignore=shutil.ignore_patterns("*.pyc", "*.so"))
    if checkout:
        shutil.copytree(Path(checkout, "tests"), root / "tests")
    else:
        (root / "tests").mkdir()
        (root / "tests/test_seeds.py").write_text(_SEEDS)
    (root / "sides.py").write_text(_SIDES)
    (root / "blind.py").write_text(_BLIND_MUTATOR)
    (root / "truegreen.toml").write_text(_CONFIG)


def _print_row(
    root: Path, tool: str, seconds: float, began: float, found: list[str], reached: str
) -> None:
    """Each tool's inputs are run again in a plain Python process, and counted there."""
    wall = time.monotonic() - began
    (root / "found.json").write_text(json.dumps(found))
    places = int(run([sys.executable, "-c", _COUNT_PLACES, "found.json"], root))
    print(f"| {tool} | {seconds:g} s | {wall:.0f} s | {places} | {reached} |", flush=True)


if __name__ == "__main__":
    main()
