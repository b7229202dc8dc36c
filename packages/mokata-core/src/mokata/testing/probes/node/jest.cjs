// Run Jest to completion on the selected files, and write its results as events.
"use strict";
const fs = require("fs");
const Module = require("module");
const path = require("path");
const { formatError, startSession } = require("./session.cjs");

const OVERRIDES = {
  bail: 0,
  watch: false,
  watchAll: false,
  onlyFailures: false,
  passWithNoTests: true,
};

function wrapRunCli(core) {
  return async (argv, projects) => {
    if (!process.env.MOKATA_PROBE) return core.runCLI(argv, projects);
    const session = startSession();
    require("./file-reads.cjs").observeRunnerReads(session.plan);
    const logPath = `${session.file}.failures`;
    addSetupFile(logPath);
    const options = { ...argv, ...OVERRIDES, ...buildPathOptions(argv, session) };
    const run = await core.runCLI(options, projects);
    const { testResults, wasInterrupted, runExecError } = run.results;
    const stopped = runExecError?.message || (wasInterrupted ? "Jest was interrupted" : "");
    const rawFailures = readRawFailures(logPath);
    const fileEvents = testResults.flatMap((result) => buildEvents(result, rawFailures));
    session.write([...fileEvents, { event: "end", stopped }]);
    return run;
  };
}

// The --setupFilesAfterEnv option would replace the project's files, so extend each config.
function addSetupFile(logPath) {
  fs.writeFileSync(logPath, "");
  process.env.MOKATA_JEST_LOG = logPath;
  const extend = (config) => ({
    ...config,
    setupFilesAfterEnv: [...config.setupFilesAfterEnv, path.join(__dirname, "jest-setup.cjs")],
    transformIgnorePatterns: [...config.transformIgnorePatterns, escapePattern(__dirname)],
  });
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (request !== "jest-config") return loaded;
    const readConfigs = async (...args) => {
      const result = await loaded.readConfigs(...args);
      return { ...result, configs: result.configs.map(extend) };
    };
    return new Proxy({}, { get: (_, key) => (key === "readConfigs" ? readConfigs : loaded[key]) });
  };
}

function readRawFailures(logPath) {
  const lines = fs.readFileSync(logPath, "utf8").split("\n").filter(Boolean);
  const entries = lines.map((text) => JSON.parse(text));
  return new Map(entries.map((entry) => [JSON.stringify([entry.file, entry.names]), entry]));
}

function escapePattern(text) {
  return text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
}

// Jest runs the union of its patterns, so a command with its own is left as it is.
function buildPathOptions(argv, session) {
  const hasPatterns = argv._?.length || argv.testPathPattern || argv.testPathPatterns;
  if (hasPatterns || argv.runTestsByPath) return {};
  const buildPattern = (file) => escapePattern(file.replaceAll("\\", "/"));
  return { _: session.selectedFiles.map(buildPattern) };
}

function buildEvents(result, rawFailures) {
  const file = result.testFilePath;
  if (result.testExecError && !result.testResults.length) {
    return [{ event: "unloaded", file, error: formatLoadError(result) }];
  }
  const statuses = { passed: "passed", failed: "failed" };
  const tests = result.testResults.map((test) => {
    const names = [...test.ancestorTitles, test.title];
    const rawFailure = rawFailures.get(JSON.stringify([file, names]));
    const isExpectedFailure = (test.failing || rawFailure?.failing) && test.status === "passed";
    return {
      names,
      status: isExpectedFailure ? "xfailed" : statuses[test.status] || "skipped",
      error: test.failureMessages[0],
      rawFailure: rawFailure?.reason,
    };
  });
  return [{ event: "tests", file, tests }];
}

function formatLoadError(result) {
  const error = result.testExecError;
  return error.stack?.includes(error.message) ? error.stack : formatError(error);
}

module.exports = { wrapRunCli };
