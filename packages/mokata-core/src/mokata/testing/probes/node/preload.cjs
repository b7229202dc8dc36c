// Every Node process of a test run loads this. It acts only in Jest, Vitest and `node --test`.
"use strict";
const fs = require("fs");
const Module = require("module");
const path = require("path");
const { readPlan, startSession } = require("./session.cjs");

function getScriptPath() {
  try {
    return fs.realpathSync(process.argv[1]).replaceAll("\\", "/");
  } catch {
    return "";
  }
}

// Remove the arguments that match `flagPattern`, and those of `valuePattern` with their values.
function removeOptions(args, flagPattern, valuePattern) {
  const isValue = (index) =>
    valuePattern.test(args[index - 1] || "") && !args[index - 1].includes("=");
  return args.filter(
    (arg, index) => !flagPattern.test(arg) && !valuePattern.test(arg) && !isValue(index),
  );
}

function configureVitest() {
  const session = startSession();
  globalThis.mokataSession = session;
  require("./file-reads.cjs").observeRunnerReads(session.plan);
  const modePattern = /^(-w|--watch(=.*)?|--run|--ui)$/;
  const args = removeOptions(process.argv.slice(2), modePattern, /^--bail(=|$)/);
  if (["watch", "dev"].includes(args[0])) args[0] = "run";
  const hasReporter = args.some((arg) => arg.startsWith("--reporter"));
  const defaultReporter = hasReporter ? [] : ["--reporter=default"];
  const allowEmpty = args.includes("--passWithNoTests") ? [] : ["--passWithNoTests"];
  const reporter = `--reporter=${path.join(__dirname, "vitest.mjs")}`;
  const probeOptions = ["--run", "--bail=0", ...allowEmpty, ...defaultReporter, reporter];
  process.argv.splice(2, Infinity, ...args, ...probeOptions, ...session.selectedFiles);
}

// Reporters cannot be added once Node has started, so the runner is started again.
function restartNodeTest() {
  const session = startSession();
  const watchPattern = /^--watch(-preserve-output)?$/;
  const options = removeOptions(process.execArgv, watchPattern, /^--watch-path(=|$)/);
  const allOptions = [...options, ...(process.env.NODE_OPTIONS || "").split(" ")];
  const hasOption = (name) => allOptions.some((option) => option.split("=")[0] === name);
  if (!hasOption("--test-reporter")) options.push("--test-reporter=spec");
  if (!hasOption("--test-reporter-destination")) options.push("--test-reporter-destination=stdout");
  const reporter = require("url").pathToFileURL(path.join(__dirname, "node-test.cjs"));
  options.push(`--test-reporter=${reporter}`, `--test-reporter-destination=${session.file}`);
  options.push(require("./file-reads.cjs").createPreloadOption(session.plan));
  const files = selectFiles(process.argv.slice(1), session.selectedFiles);
  if (files === null) {
    session.write([{ event: "end" }]);
    process.exit(0);
  }
  const { spawnSync } = require("child_process");
  const result = spawnSync(process.execPath, [...options, ...files], { stdio: "inherit" });
  process.exit(result.status ?? 1);
}

// Return the files to run, or null if the command covers none of `selected`.
function selectFiles(files, selected) {
  const isFile = (file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile();
  const isWithin = (file, directory) => (file + path.sep).startsWith(directory + path.sep);
  if (!selected.length) return files;
  let matches = files;
  if (files.length && files.every(isFile)) {
    matches = files.filter((file) =>
      selected.some((selector) => isWithin(fs.realpathSync(file), selector)),
    );
  } else if (selected.every((file) => /\.[cm]?[jt]s$/.test(file) && isFile(file))) {
    matches = selected.filter((file) => isWithin(file, process.cwd()));
  } else {
    return files;
  }
  return matches.length ? matches : null;
}

// Jest's own command, react-scripts and the like all run their tests through this function.
function interceptJest() {
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (request !== "@jest/core" || !process.env.MOKATA_PROBE) return loaded;
    const runCLI = require("./jest.cjs").wrapRunCli(loaded);
    return new Proxy({}, { get: (_, name) => (name === "runCLI" ? runCLI : loaded[name]) });
  };
}

// The `node` shim takes itself off PATH, and npm's scripts need it again.
function restoreShim() {
  const shims = path.join(readPlan().directory, "node");
  if (!(process.env.PATH || "").includes(shims + path.delimiter)) {
    process.env.PATH = shims + path.delimiter + process.env.PATH;
  }
}

if (process.env.MOKATA_PROBE && fs.existsSync(process.env.MOKATA_PROBE)) {
  if (process.execArgv.includes("--test")) restartNodeTest();
  else if (/\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(getScriptPath())) configureVitest();
  else {
    restoreShim();
    interceptJest();
  }
}
