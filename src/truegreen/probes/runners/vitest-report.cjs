// Passes on vitest's own JSON report. vite does not load a reporter from outside the project.
"use strict";
const { existsSync, readFileSync } = require("node:fs");
const events = require("./events.cjs");

const RESULTS = { passed: "passed", failed: "failed", skipped: "skipped", todo: "skipped" };

function enterFile({ name: file, status, message, assertionResults: tests }) {
  events.write("file", file);
  const hasFailure = tests.some((test) => test.status === "failed");
  if (message || (status === "failed" && !hasFailure)) {
    events.write("error", { name: events.shown(file), file, output: message });
  }
  for (const { ancestorTitles, title, status, failureMessages, location } of tests) {
    const name = events.testName(file, [...ancestorTitles.filter(Boolean), title]);
    const output = events.withoutRunnerFrames((failureMessages ?? []).join("\n"));
    const fields = { name, file, line: location?.line, output };
    if (!RESULTS[status]) events.write("planned", [name]);
    else events.write("test", { ...fields, result: RESULTS[status], flaky: output !== "" });
  }
}

// Gives the options that make vitest write the report.
module.exports = () => {
  const path = `${events.file}.${process.pid}`;
  const endRun = events.beginRun("vitest");
  process.on("exit", () => {
    if (!existsSync(path)) return;
    JSON.parse(readFileSync(path, "utf8")).testResults.forEach(enterFile);
    endRun();
  });
  return ["--reporter=default", "--reporter=json", `--outputFile.json=${path}`];
};
