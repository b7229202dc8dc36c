// Vitest's last setup file. It notes raw failures in `task.meta`, which the reporter reads.
import { createRequire } from "node:module";
import * as vitest from "vitest";

const { RAISED, observeReplacedGlobals } = createRequire(import.meta.url)("./call-observer.cjs");

// `TestRunner` replaces this module in Vitest 4.1. A literal specifier must resolve in both.
const SUITE_MODULE = "vitest/suite";
const { getCurrentSuite } = vitest.TestRunner ?? (await import(/* @vite-ignore */ SUITE_MODULE));
const observations = observeReplacedGlobals(vitest, () => getCurrentSuite().tasks);

// This runs before each attempt, so with retries the last one counts.
vitest.beforeEach(({ task, onTestFinished }) => {
  let { state } = task.result;
  delete task.meta.mokataFailure;
  Object.defineProperty(task.result, "state", {
    configurable: true,
    enumerable: true,
    get: () => state,
    set(value) {
      state = value;
      if (value === "fail") task.meta.mokataFailure = RAISED;
    },
  });
  if (observations.has(task)) {
    onTestFinished(() => {
      task.meta.mokataFailure ||= observations.get(task).reason;
    });
  }
});
