// Log each project data file that a test process opens, with the call stack that opened it.
"use strict";
const childProcess = require("child_process");
const fs = require("fs");
const Module = require("module");
const path = require("path");
const { fileURLToPath } = require("url");
const workerThreads = require("worker_threads");

const IGNORED_PATH = /\.[cm]?[jt]sx?$|[\\/](node_modules|\.git)[\\/]/;
const STACK_DEPTH = 40;
const LOADER_NAME = "mokata-file-reads.cjs";
// Bound now, because tests mock fs.
const { appendFileSync, writeFileSync } = fs;
const realpathSync = fs.realpathSync.native;

function listCallers() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = (_, callSites) => callSites.map((site) => site.getFileName());
  Error.stackTraceLimit = STACK_DEPTH;
  try {
    const files = new Error().stack.filter((file) => file && file !== __filename);
    return [...new Set(files)].map((file) => (/^file:/.test(file) ? fileURLToPath(file) : file));
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

function isWriteFlag(flag) {
  const { O_TRUNC, O_WRONLY } = fs.constants;
  if (typeof flag === "number") return Boolean(flag & (O_WRONLY | O_TRUNC));
  return typeof flag === "string" && /^[wa]/.test(flag);
}

// A Proxy keeps the properties of the function, which util.promisify and graceful-fs read.
function intercept(owner, name, listener) {
  owner[name] = new Proxy(owner[name], {
    apply(target, receiver, args) {
      listener(args);
      return Reflect.apply(target, receiver, args);
    },
  });
}

function observeReads(root, directory) {
  const logPath = path.join(directory, `${process.pid}-${workerThreads.threadId}.reads`);
  const writtenPaths = new Set([logPath]);
  const loggedLines = new Set();

  function recordOpen(file, isWrite) {
    if (typeof file === "number") return;
    const absolute = path.resolve(file?.protocol ? fileURLToPath(file.href) : String(file));
    if (IGNORED_PATH.test(absolute)) return;
    if (isWrite) writtenPaths.add(absolute);
    if (writtenPaths.has(absolute)) return;
    const realPath = realpathSync(absolute);
    if (!realPath.startsWith(root + path.sep)) return;
    const line = JSON.stringify({ path: realPath, stack: listCallers() }) + "\n";
    if (!loggedLines.has(line)) appendFileSync(logPath, line);
    loggedLines.add(line);
  }

  function observe(owner, names, isWrite) {
    for (const name of names) {
      intercept(owner, name, ([file, flag]) => {
        try {
          recordOpen(file, isWrite(flag));
        } catch {
          // The call itself reports a missing file or an invalid argument.
        }
      });
    }
  }

  observe(fs, ["readFile", "readFileSync", "createReadStream"], () => false);
  observe(fs, ["writeFile", "writeFileSync", "createWriteStream"], () => true);
  observe(fs, ["open", "openSync"], isWriteFlag);
  observe(fs.promises, ["readFile"], () => false);
  observe(fs.promises, ["writeFile"], () => true);
  observe(fs.promises, ["open"], isWriteFlag);
  // The `node --test` of Node 20 passes its execArgv to the test processes, which need the option.
  if (!process.execArgv.includes("--test")) {
    process.execArgv = process.execArgv.filter((option) => !option.endsWith(LOADER_NAME));
  }
  Module.syncBuiltinESMExports();
}

// Return the Node option that makes a process observe its reads.
function createPreloadOption({ root, directory }) {
  const loader = path.join(directory, `${process.pid}-${LOADER_NAME}`);
  const [source, ...args] = [__filename, root, directory].map((text) => JSON.stringify(text));
  writeFileSync(loader, `require(${source}).observeReads(${args.join(", ")});\n`);
  return `--require=${loader}`;
}

// Jest and Vitest run tests in their own process, in forked processes or in worker threads.
function observeRunnerReads(plan) {
  const option = createPreloadOption(plan);
  const addPreload = (options) => ({
    ...options,
    execArgv: [...(options.execArgv ?? process.execArgv), option],
  });
  intercept(childProcess, "fork", (args) => {
    const isWorker = /[\\/](jest-worker|tinypool|vitest)[\\/]/.test(String(args[0]));
    if (isWorker && args[2]) args[2] = addPreload(args[2]);
  });
  workerThreads.Worker = new Proxy(workerThreads.Worker, {
    construct(target, [file, options], newTarget) {
      const args = [file, options?.execArgv ? addPreload(options) : options];
      return Reflect.construct(target, args, newTarget);
    },
  });
  observeReads(plan.root, plan.directory);
}

module.exports = { createPreloadOption, observeReads, observeRunnerReads };
