// Writes down what a test runner planned and what happened, a line at a time.
/* node:coverage disable */
"use strict";
const { appendFileSync, openSync, readFileSync } = require("node:fs");
const { constants } = require("node:os");
const { relative } = require("node:path");

const file = process.env.TRUEGREEN_EVENTS;
const home = process.cwd();
const uses = new Map();
const shown = new Map();
let descriptor;

exports.file = file;

// The only test files that have to run, or null for all.
exports.selected = file ? JSON.parse(readFileSync(`${file}.only`, "utf8")) : null;

exports.isSelected = (path) => exports.selected?.includes(path) ?? true;

exports.write = (kind, value) => {
  if (file)
    appendFileSync((descriptor ??= openSync(file, "a")), `${JSON.stringify([kind, value])}\n`);
};

// Asked several times for each test.
exports.shown = (path) => {
  if (!shown.has(path)) shown.set(path, relative(home, path));
  return shown.get(path);
};

// Runners allow two tests one name.
exports.testName = (path, titles) => {
  const name = [exports.shown(path), ...titles].join(" > ");
  uses.set(name, (uses.get(name) ?? 0) + 1);
  return uses.get(name) === 1 ? name : `${name} #${uses.get(name)}`;
};

// For runners in which a focus cannot be switched off.
exports.reportFocus = (path) => {
  const output = "`.only` keeps other tests from running. Remove it.";
  exports.write("error", { name: exports.shown(path), file: path, output });
};

exports.withoutRunnerFrames = (stack) => stack.replace(/\n\s+at .*node(_modules|:).*/g, "");

exports.signalNumber = (name) => constants.signals[name] ?? 0;

// A script may start several runners, and each has to reach its end.
exports.beginRun = (runner) => {
  const name = `${runner} (process ${process.pid})`;
  exports.write("tools", { node: process.versions.node });
  exports.write("planned", [name]);
  return () => {
    exports.write("ended", name);
    exports.write("ended", null);
  };
};
