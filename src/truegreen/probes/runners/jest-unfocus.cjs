// Runs before each test file of jest, so that `.only` does not keep other tests from running.
"use strict";

// jest has no option for it, and reports those tests just as it does `test.skip`.
for (const key of Object.getOwnPropertySymbols(globalThis)) {
  if (key.description === "JEST_STATE_SYMBOL") {
    Object.defineProperty(globalThis[key], "hasFocusedTests", { get: () => false, set() {} });
  }
}
