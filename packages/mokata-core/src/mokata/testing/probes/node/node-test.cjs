// A reporter for `node --test`. Its events come in source order, each with its depth.
"use strict";
const path = require("path");
const { fileURLToPath } = require("url");
const { formatError, formatEvent } = require("./session.cjs");

const getFilePath = ({ file = "" }) =>
  path.resolve(file.startsWith("file:") ? fileURLToPath(file) : file);
const isFileEvent = (data) =>
  data.nesting === 0 && path.resolve(data.name) === getFilePath(data);

module.exports = async function* reportEvents(source) {
  const stderrByFile = new Map();
  const nodesByDepth = [];
  let pendingCount = 0;
  let stopped = "";
  for await (const { type, data } of source) {
    if (type === "test:stderr") {
      const file = getFilePath(data);
      stderrByFile.set(file, ((stderrByFile.get(file) || "") + data.message).slice(-20000));
    } else if (type === "test:enqueue") {
      if (data.nesting === 0 && !isFileEvent(data)) pendingCount += 1;
    } else if (type === "test:start") {
      nodesByDepth[data.nesting] = { name: data.name, children: [] };
    } else if (type === "test:pass" || type === "test:fail") {
      const file = getFilePath(data);
      const failed = type === "test:fail";
      if (isFileEvent(data)) {
        yield formatEvent({ event: "file", file, failed, error: stderrByFile.get(file) || "" });
        continue;
      }
      const node = Object.assign(nodesByDepth[data.nesting], { data, failed });
      if (data.nesting > 0) nodesByDepth[data.nesting - 1].children.push(node);
      else {
        pendingCount -= 1;
        yield formatEvent({ event: "tests", file, tests: listTests(node, []) });
      }
    }
  }
  if (pendingCount > 0) stopped = "a test file's process ended early";
  yield formatEvent({ event: "end", stopped });
};

function listTests(node, names, hookError) {
  const error = node.data.details?.error;
  const ownError = error && error.failureType !== "subtestsFailed" ? error : undefined;
  const path = [...names, node.name];
  if (node.data.details?.type === "suite") {
    const inner = node.children.flatMap((child) => listTests(child, path, hookError || ownError));
    if (ownError?.failureType !== "testCodeFailure") return inner;
    // The body of `describe` threw, so some of its tests were never declared.
    return [{ names: path, status: "undeclared", error: formatError(ownError.cause ?? ownError) }];
  }
  const cases = node.children
    .flatMap((child) => listTests(child, [], hookError))
    .map((test) => ({
      ...test,
      names: path,
      case: [...test.names, test.case].filter(Boolean).join("/"),
    }));
  if (cases.length && !ownError) return cases;
  return [...cases, { names: path, ...getOutcome(node, hookError) }];
}

function getOutcome({ data, failed }, hookError) {
  if (data.skip !== undefined && data.skip !== false) return { status: "skipped" };
  if (data.todo !== undefined && data.todo !== false) return { status: "xfailed" };
  if (data.expectFailure && !failed) return { status: "xfailed" };
  if (!failed && !hookError) return { status: "passed" };
  const ownError = data.details?.error;
  const isCancelled = !ownError || ownError.failureType === "cancelledByParent";
  const error = hookError && isCancelled ? hookError : ownError;
  const hook = error === hookError || error?.failureType === "hookFailed";
  return { status: "failed", error: formatError(error?.cause ?? error), hook };
}
