// A reporter for vitest. It walks the task tree, which is the same from version 1 on.
import { createRequire } from "node:module";
import { stripVTControlCharacters as plain } from "node:util";

// vitest loads this file through vite. The events module has to be the one that node preloaded.
const events = createRequire(import.meta.url)("./events.cjs");

const describe = (errors = []) =>
  plain(errors.map((error) => [error.message, error.diff].filter(Boolean).join("\n")).join("\n"));

function walk(task, file, titles) {
  const { state, errors, retryCount } = task.result ?? {};
  const name = events.testName(file, titles);
  const fields = { name, file, line: task.location?.line, output: describe(errors) };
  if (task.tasks) {
    if (state === "fail" && errors?.length) events.write("error", fields);
    for (const child of task.tasks) walk(child, file, [...titles, child.name]);
  } else if (state === "pass" || state === "fail") {
    const result = state === "pass" ? "passed" : "failed";
    events.write("test", { ...fields, result, flaky: retryCount > 0 });
  } else if (["skip", "todo"].includes(state ?? task.mode)) {
    events.write("test", { name, result: "skipped" });
  } else {
    events.write("planned", [name]);
  }
}

export default class {
  seen = new Set();

  onInit() {
    this.endRun = events.beginRun("vitest");
  }

  onTestModuleEnd({ task }) {
    if (this.seen.has(task.id)) return;
    this.seen.add(task.id);
    events.write("file", task.filepath);
    walk(task, task.filepath, []);
  }

  onTestRunEnd(modules, errors) {
    modules.forEach((module) => this.onTestModuleEnd(module));
    if (errors.length) events.write("error", { name: "vitest", output: describe(errors) });
    this.endRun();
  }

  // Before version 3.
  onFinished(files = [], errors = []) {
    this.onTestRunEnd(
      files.map((task) => ({ task })),
      errors,
    );
  }
}
