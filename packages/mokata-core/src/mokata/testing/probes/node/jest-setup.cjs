// Jest's last setup file. It logs raw failures where no environment or reporter can rewrite them.
"use strict";
const jestGlobals = require("@jest/globals");

const { appendFileSync } = jestGlobals.jest.requireActual("fs");
const { observeCall, observeReplacedGlobals } =
  jestGlobals.jest.requireActual("./call-observer.cjs");

const logPath = process.env.MOKATA_JEST_LOG;
delete process.env.MOKATA_JEST_LOG;
const stateKey = Object.getOwnPropertySymbols(globalThis).find(
  (symbol) => symbol.description === "JEST_STATE_SYMBOL",
);

function listTests(block, names) {
  return block.children.flatMap((child) => {
    const path = [...names, child.name];
    return child.children ? listTests(child, path) : [{ test: child, names: path }];
  });
}

function observeTests(getState) {
  const file = jestGlobals.expect.getState().testPath;
  const inner = observeReplacedGlobals(jestGlobals, () => getState().currentDescribeBlock.children);
  let entries = [];
  jestGlobals.beforeAll(() => {
    entries = listTests(getState().rootDescribeBlock, []).filter(({ test }) => test.fn);
    for (const entry of entries) {
      entry.outer = observeCall(entry.test.fn);
      entry.test.fn = entry.outer.proxy;
    }
  });
  jestGlobals.afterAll(() => {
    for (const { test, names, outer } of entries) {
      const reason = outer.reason || inner.get(test)?.reason;
      if (reason && !["skip", "todo"].includes(test.status)) {
        // The results of Jest 29 do not say that a test is marked `failing`.
        const entry = { file, names, reason, failing: test.failing };
        appendFileSync(logPath, JSON.stringify(entry) + "\n");
      }
    }
  });
}

// Only jest-circus, the default test runner, has this state.
if (logPath && stateKey) observeTests(() => globalThis[stateKey]);
