// Listens to mocha's runner, beside whichever reporter the project uses.
"use strict";
const { existsSync, realpathSync } = require("node:fs");
const { dirname, join } = require("node:path");
const events = require("./events.cjs");

function loadMocha(program) {
  let folder = dirname(realpathSync(program));
  while (!existsSync(join(folder, "package.json"))) folder = dirname(folder);
  return require(folder);
}

function dropOtherFiles(suite) {
  suite.tests = suite.tests.filter((test) => events.isSelected(test.file));
  suite.suites.forEach(dropOtherFiles);
}

// A retry is a copy of its test, and under --parallel each event carries a new copy.
function namer() {
  const names = new Map();
  return (test) => {
    const original = test.retriedTest?.() ?? test;
    const key = original.id ?? original.__mocha_id__ ?? original;
    if (!names.has(key)) names.set(key, events.testName(test.file ?? ".", test.titlePath()));
    return names.get(key);
  };
}

function listen(mocha, runner, endRun) {
  const nameOf = namer();
  const { grep, invert } = mocha.options;
  for (const file of mocha.files) events.write("file", file);
  mocha.suite.eachTest((test) => {
    const isWanted = !grep || (test.fullTitle().search(grep) >= 0) !== Boolean(invert);
    events.write(isWanted ? "planned" : "deselected", [nameOf(test)]);
  });
  const tell = (result) => (test, error) => {
    const output = events.withoutRunnerFrames(String(error?.stack ?? error ?? ""));
    const line = Number(output.split(`${test.file}:`)[1]?.split(":")[0]) || undefined;
    const fields = { file: test.file, line, output };
    if (test.type !== "test") events.write("error", { ...fields, name: test.fullTitle() });
    else events.write("test", { ...fields, name: nameOf(test), result, flaky: isRetry(test, result) });
  };
  runner.on("pass", tell("passed")).on("pending", tell("skipped")).on("fail", tell("failed"));
  runner.prependOnceListener("end", endRun);
}

const isRetry = (test, result) => result === "passed" && test.currentRetry() > 0;

// `onRun` is called in the process that runs the tests: the program may start another.
module.exports = (program, onRun) => {
  const Mocha = loadMocha(program);
  const { run } = Mocha.prototype;
  // So that `.only` does not keep other tests from running.
  Mocha.Suite.prototype.hasOnly = () => false;
  Mocha.prototype.run = function (...options) {
    Mocha.prototype.run = run;
    onRun();
    const endRun = events.beginRun("mocha");
    dropOtherFiles(this.suite);
    const runner = run.apply(this, options);
    listen(this, runner, endRun);
    return runner;
  };
};
