// Loaded into every node process that the test script starts, until one of them is a test runner.
/* node:coverage disable */
"use strict";
const { join, relative } = require("node:path");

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

// By the path of its program: a link in node_modules/.bin, or the file that the link leads to.
const RUNNERS = {
  jest: /[\\/]jest(\.m?js)?$/,
  vitest: /[\\/]vitest(\.m?js)?$/,
  mocha: /[\\/](_?mocha(\.[cm]?js)?|mocha[\\/]lib[\\/]cli[\\/]cli\.c?js)$/,
  ava: /[\\/]ava([\\/](entrypoints[\\/])?cli\.m?js)?$/,
};

if (process.env.TRUEGREEN_EVENTS) {
  const events = require("./events.cjs");
  const program = process.argv[1] ?? "";
  const runner = Object.keys(RUNNERS).find((name) => RUNNERS[name].test(program));
  const selected = (events.selected ?? []).map((path) => relative(process.cwd(), path));
  if (process.env.NODE_TEST_CONTEXT) {
    if (!events.isSelected(program)) process.exit(0);
    leaveEnvironment();
    watchForExit(events);
  } else if (runner === "jest") {
    leaveEnvironment();
    // Patterns go first, since an option that takes a list would swallow them.
    process.argv.splice(2, 0, ...selected.map((path) => path.replace(/[^\w/]/g, ".")));
    // `--ci` keeps it from writing snapshots.
    process.argv.push("--ci", "--reporters=default");
    process.argv.push(`--reporters=${join(__dirname, "jest-reporter.cjs")}`);
  } else if (runner === "vitest") {
    leaveEnvironment();
    // The same for vitest, which then also refuses `.only` and does not watch.
    process.env.CI = "true";
    const options = require("./vitest-report.cjs")();
    process.argv.push(...options, ...selected);
  } else if (runner === "mocha") {
    require("./mocha-listener.cjs")(program, leaveEnvironment);
  } else if (runner === "ava") {
    leaveEnvironment();
    // The same for ava.
    process.env.AVA_FORCE_CI = "ci";
    require("./ava-listener.cjs")(program);
  }
}
