// Passes on vitest's own JSON report. vite does not load a reporter from outside the project.
"use strict";
const { cpSync, existsSync, readFileSync } = require("node:fs");
const events = require("./events.cjs");

const RESULTS = { passed: "passed", failed: "failed", skipped: "skipped", todo: "skipped" };

function enterFile({ name: file, status, message, assertionResults: tests }) {
  events.write("file", file);
  const failing = expectedFailures(file);
  const hasFailure = tests.some((test) => test.status === "failed");
  if (message || (status === "failed" && !hasFailure)) {
    events.write("error", { name: events.shown(file), file, output: message });
  }
  for (const { ancestorTitles, title, status, failureMessages, location } of tests) {
    const name = events.testName(file, [...ancestorTitles.filter(Boolean), title]);
    const output = events.withoutRunnerFrames((failureMessages ?? []).join("\n"));
    const fields = { name, file, line: location?.line, output };
    const result = status === "passed" && failing.includes(title) ? "xfailed" : RESULTS[status];
    if (!result) events.write("planned", [name]);
    else events.write("test", { ...fields, result, flaky: output !== "" });
  }
}

// The report shows a `test.fails` that failed as passed, so only the source tells them apart.
function expectedFailures(file) {
  const source = existsSync(file) ? readFileSync(file, "utf8") : "";
  return Array.from(source.matchAll(/\.fails\(\s*(["'`])(.*?)\1/g), (found) => found[2]);
}

// vitest takes either one `--outputFile` or one for each reporter, and ours needs the second form.
// Gives the file in which the project wants a JSON report of its own, if any.
function separateOutputFiles() {
  const line = process.argv.splice(2).join("\0");
  const reporters = Array.from(line.matchAll(/--reporter[=\0](\w+)/g), (found) => found[1]);
  const writers = reporters.length ? reporters : ["junit"];
  let json;
  const rest = line.replace(/--outputFile(?:\.(\w+))?[=\0]([^\0]*)/g, (_, reporter, path) => {
    const names = reporter ? [reporter] : writers;
    if (names.includes("json")) json = path;
    const others = names.filter((name) => name !== "json");
    return others.map((name) => `--outputFile.${name}=${path}`).join("\0");
  });
  process.argv.push(...rest.split("\0").filter(Boolean));
  return json;
}

// Gives the options that make vitest write the report.
module.exports = () => {
  const path = `${events.file}.${process.pid}`;
  const endRun = events.beginRun("vitest");
  const theirs = separateOutputFiles();
  process.on("exit", () => {
    if (!existsSync(path)) return;
    if (theirs) cpSync(path, theirs);
    JSON.parse(readFileSync(path, "utf8")).testResults.forEach(enterFile);
    endRun();
  });
  return ["--reporter=default", "--reporter=json", `--outputFile.json=${path}`];
};
