// Loaded into every node process that the test script starts, until one of them is a test runner.
/* node:coverage disable */
"use strict";
const { join } = require("node:path");

// What tests start for themselves, other test runners included, is not ours to count.
function leaveEnvironment() {
  const { NODE_OPTIONS = "", TRUEGREEN_NODE_OPTIONS = "" } = process.env;
  process.env.NODE_OPTIONS = NODE_OPTIONS.replace(TRUEGREEN_NODE_OPTIONS, "").trim();
  delete process.env.TRUEGREEN_EVENTS;
}

// When a test exits at once, `node --test` loses that file's events and reports it as passed.
function watchForExit(events) {
  const { exit } = process;
  process.exit = function (...code) {
    const caller = new Error().stack.split("\n")[2] ?? "";
    if (!caller.includes("node:internal")) {
      events.write("planned", [`${events.shown(process.argv[1])}, which called process.exit`]);
    }
    return exit.apply(this, code);
  };
}

if (process.env.TRUEGREEN_EVENTS) {
  const events = require("./events.cjs");
  const runner = /[\\/](jest|vitest)(\.m?js)?$/.exec(process.argv[1] ?? "")?.[1];
  if (process.env.NODE_TEST_CONTEXT) {
    leaveEnvironment();
    watchForExit(events);
  } else if (runner === "jest") {
    leaveEnvironment();
    // `--ci` keeps it from writing snapshots.
    process.argv.push("--ci", "--reporters=default");
    process.argv.push(`--reporters=${join(__dirname, "jest-reporter.cjs")}`);
  } else if (runner === "vitest") {
    leaveEnvironment();
    // The same for vitest, which then also refuses `.only` and does not watch.
    process.env.CI = "true";
    process.argv.push(...require("./vitest-report.cjs")());
  }
}
