// Observe whether a test function ran and returned, independently of what its runner reports.
"use strict";

const NOT_CALLED = "the test function was never called";
const UNFINISHED = "the test function did not finish";
const RAISED = "the test raised an exception";

// `reason` says why the test cannot have passed. With retries, the last call counts.
function observeCall(testFunction) {
  const observation = { reason: NOT_CALLED };
  let callCount = 0;
  observation.proxy = new Proxy(testFunction, {
    // Vitest reads the names of fixtures from the function's source.
    get: (target, name) => (name === "toString" ? () => target.toString() : target[name]),
    apply(target, receiver, args) {
      const callNumber = ++callCount;
      const settle = (reason) => callNumber === callCount && (observation.reason = reason);
      // Vitest's context may be a function too, but it has a `task`.
      const takesCallback = target.length > 0 && typeof args[0] === "function" && !args[0].task;
      const forwarded = takesCallback ? [observeCallback(args[0], settle), ...args.slice(1)] : args;
      settle(UNFINISHED);
      try {
        const result = Reflect.apply(target, receiver, forwarded);
        // Other thenables, such as query builders, would run again for a second `then`.
        if (Object.prototype.toString.call(result) === "[object Promise]") {
          result.then(
            () => settle(""),
            () => settle(RAISED),
          );
        } else if (!takesCallback) settle("");
        return result;
      } catch (error) {
        settle(RAISED);
        throw error;
      }
    },
  });
  return observation;
}

function observeCallback(done, settle) {
  return new Proxy(done, {
    apply(target, receiver, args) {
      settle(args[0] ? RAISED : "");
      return Reflect.apply(target, receiver, args);
    },
  });
}

// If a setup file replaced the global `it` or `test`, observe each function before it gets there.
// `listTests` returns the tests of the suite being collected. The result is keyed by those.
function observeReplacedGlobals(originals, listTests) {
  const observations = new WeakMap();
  for (const name of ["it", "test"]) {
    if (typeof globalThis[name] !== "function" || globalThis[name] === originals[name]) continue;
    globalThis[name] = new Proxy(globalThis[name], {
      apply(target, receiver, args) {
        const index = args.findIndex((arg, i) => i > 0 && typeof arg === "function");
        if (index < 0) return Reflect.apply(target, receiver, args);
        const observation = observeCall(args[index]);
        const testCount = listTests().length;
        const forwarded = args.map((arg, i) => (i === index ? observation.proxy : arg));
        const result = Reflect.apply(target, receiver, forwarded);
        const added = listTests().slice(testCount);
        if (added.length === 1) observations.set(added[0], observation);
        return result;
      },
    });
  }
  return observations;
}

module.exports = { RAISED, observeCall, observeReplacedGlobals };
