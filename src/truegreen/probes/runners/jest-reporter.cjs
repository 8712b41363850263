// A reporter for jest.
"use strict";
const events = require("./events.cjs");

const RESULTS = { passed: "passed", failed: "failed" };
const UNFOCUS = require.resolve("./jest-unfocus.cjs");

module.exports = class {
  onRunStart() {
    this.endRun = events.beginRun("jest");
  }

  onTestFileStart({ path, context }) {
    // On the command line it would replace the project's own setup files.
    const setup = context.config.setupFilesAfterEnv;
    if (!setup.includes(UNFOCUS)) setup.push(UNFOCUS);
    events.write("file", path);
    events.write("planned", [events.shown(path)]);
  }

  onTestFileResult({ path: file }, { testResults, testExecError, failureMessage }) {
    for (const test of testResults) {
      events.write("test", {
        name: events.testName(file, [...test.ancestorTitles, test.title]),
        result: test.failing && test.status === "passed" ? "xfailed" : RESULTS[test.status] ?? "skipped",
        file,
        line: test.location?.line,
        output: events.withoutRunnerFrames(test.failureMessages.join("\n")),
        flaky: test.invocations > 1,
      });
    }
    if (testExecError) {
      const output = failureMessage ?? testExecError.message ?? "";
      const signal = /terminated by another process: signal=(\w+)/.exec(output)?.[1];
      const name = events.shown(file);
      events.write("crash", { name, file, output, signal: events.signalNumber(signal) });
    }
    events.write("ended", events.shown(file));
  }

  onRunComplete(_, { wasInterrupted }) {
    if (!wasInterrupted) this.endRun();
  }
};
