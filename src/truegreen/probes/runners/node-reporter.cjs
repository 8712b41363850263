// A reporter for `node --test`. It counts leaves, and never a file that only ran without error.
"use strict";
const { existsSync, readFileSync } = require("node:fs");
const { resolve } = require("node:path");
const events = require("./events.cjs");

const isFile = ({ nesting, name, file }) => nesting === 0 && resolve(name) === file;

// node's events carry nothing else that ties a result to what was queued.
const label = ({ name, file, line }) => `${name} (${events.shown(file ?? ".")}:${line})`;

// With every file in one process, node obeys `.only`, and says nothing of what it left out.
function findFocus(files) {
  const options = `${process.execArgv.join(" ")} ${process.env.NODE_OPTIONS}`;
  if (!/-test-isolation[= ]none/.test(options) || options.includes("--test-only")) return;
  const focus = /^[^/*\n]*(\b(test|it|describe|suite)\.only\(|[{,]\s*only:\s*true)/m;
  for (const file of files) {
    if (existsSync(file) && focus.test(readFileSync(file, "utf8"))) events.reportFocus(file);
  }
}

function describe(error) {
  const cause = error?.cause ?? error;
  return events.withoutRunnerFrames(String(cause?.stack ?? cause ?? ""));
}

function endFile(data, hasFailed, printed) {
  const { error } = data.details;
  const fields = { name: events.shown(data.file), file: data.file, output: printed };
  if (!hasFailed || error?.failureType === "subtestsFailed") return;
  events.write("crash", { ...fields, signal: events.signalNumber(error?.signal) });
}

function endTest(data, hasFailed, titles, isLeaf) {
  const { file, line, details } = data;
  const name = events.testName(file ?? ".", titles);
  const fields = { name, file, line, output: describe(details.error) };
  const isSkipped = (data.skip ?? false) !== false;
  const isTodo = (data.todo ?? false) !== false;
  if (isLeaf && details.type !== "suite") {
    const unlessFailed = isSkipped || isTodo ? "skipped" : "passed";
    events.write("test", { ...fields, result: hasFailed && !isTodo ? "failed" : unlessFailed });
  } else if (hasFailed && !isTodo && details.error?.failureType !== "subtestsFailed") {
    events.write("error", fields);
  }
}

module.exports = async function* report(source) {
  const endRun = events.beginRun("node --test");
  const queued = new Map();
  const printed = new Map();
  const titles = [];
  const files = new Set();
  let lastStarted;
  for await (const { type, data } of source) {
    if (type === "test:stderr" || type === "test:stdout") {
      const file = resolve(data.file ?? ".");
      printed.set(file, ((printed.get(file) ?? "") + data.message).slice(-65536));
    } else if (type === "test:enqueue") {
      if (data.file && !files.has(data.file)) events.write("file", data.file);
      if (data.file) files.add(data.file);
      if (!isFile(data)) queued.set(label(data), (queued.get(label(data)) ?? 0) + 1);
    } else if (type === "test:start") {
      titles.splice(data.nesting, Infinity, data.name);
      lastStarted = data.nesting;
    } else if (type === "test:pass" || type === "test:fail") {
      const hasFailed = type === "test:fail";
      queued.set(label(data), (queued.get(label(data)) ?? 0) - 1);
      if (isFile(data)) endFile(data, hasFailed, printed.get(data.file));
      else
        endTest(data, hasFailed, titles.slice(0, data.nesting + 1), lastStarted === data.nesting);
    } else if (type === "test:plan" && data.nesting === 0 && !data.file) {
      // The whole run's plan comes last. With `--test-force-exit` this loop never ends.
      for (const [name, count] of queued) if (count > 0) events.write("planned", [name]);
      findFocus(files);
      endRun();
    }
  }
};
