// Listens to ava's events. It takes no reporter, and its TAP hides what `.only` left out.
"use strict";
const { realpathSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const events = require("./events.cjs");

const FAULTS = ["hook-failed", "internal-error", "uncaught-exception", "unhandled-rejection"];

function describe({ err }) {
  const details = (err?.formattedDetails ?? err?.values ?? []).map(
    ({ label, formatted }) => `${label}\n${formatted}`,
  );
  return [events.withoutRunnerFrames(err?.stack ?? err?.formatted ?? ""), ...details].join("\n");
}

function listen(plan, endRun) {
  const unselected = new Map();
  for (const file of plan.files) events.write("file", file);
  plan.status.on("stateChange", (change) => {
    const event = change.data ?? change;
    const { type, testFile: file, title } = event;
    const name = [events.shown(file ?? "."), ...(title ? [title] : [])].join(" > ");
    const fields = { name, file, line: event.err?.source?.line, output: describe(event) };
    if (type === "declared-test") unselected.set(name, file);
    else if (type === "selected-test") {
      unselected.delete(name);
      if (event.skip || event.todo) events.write("test", { name, result: "skipped" });
      else events.write("planned", [name]);
    } else if (type === "test-passed") {
      events.write("test", { name, result: event.knownFailing ? "xfailed" : "passed" });
    } else if (type === "test-failed") events.write("test", { ...fields, result: "failed" });
    else if (FAULTS.includes(type)) events.write("error", fields);
  });
  process.on("exit", () => {
    const isFiltered = plan.matching || plan.files.some((file) => /:\d/.test(file));
    if (isFiltered) events.write("deselected", [...unselected.keys()]);
    else for (const file of new Set(unselected.values())) events.reportFocus(file);
    endRun();
  });
}

module.exports = (program) => {
  const folder = dirname(realpathSync(program)).replace(/[\\/]entrypoints$/, "");
  // ava loads its config before it starts a run, which leaves time for this.
  process.nextTick(async () => {
    const { default: Api } = await import(pathToFileURL(join(folder, "lib/api.js")).href);
    const { run } = Api.prototype;
    Api.prototype.run = function (...options) {
      const endRun = events.beginRun("ava");
      this.on("run", (plan) => listen(plan.data ?? plan, endRun));
      return run.apply(this, options);
    };
  });
};
