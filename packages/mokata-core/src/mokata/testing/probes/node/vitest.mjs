// A Vitest reporter that writes the results as events.
import { fileURLToPath } from "node:url";
import helpers from "./session.cjs";

const { formatError } = helpers;
const SETUP_FILE = fileURLToPath(new URL("vitest-setup.mjs", import.meta.url));

export default class Reporter {
  onInit(vitest) {
    this.vitest = vitest;
    for (const { config } of vitest.projects || []) {
      config.bail = 0;
      // A browser cannot import a file from outside the project.
      if (config.browser?.enabled) continue;
      config.setupFiles = [...config.setupFiles, SETUP_FILE];
      config.sequence.setupFiles = "list";
    }
  }

  // Vitest 3 and later call this, and versions before 4 call onFinished.
  onTestRunEnd(_modules, _errors, reason) {
    this.writeEvents(reason === "interrupted" ? "Vitest was interrupted" : "");
  }

  onFinished() {
    this.writeEvents("");
  }

  writeEvents(stopped) {
    if (this.isWritten) return;
    this.isWritten = true;
    const events = this.vitest.state.getFiles().map(buildFileEvent);
    const unfinished = events.some(({ tests }) => tests?.some((test) => !test.status));
    const end = { event: "end", stopped: stopped || (unfinished ? "a worker ended early" : "") };
    globalThis.mokataSession.write([...events, end]);
  }
}

function buildFileEvent(file) {
  const error = file.result?.errors?.[0];
  if (error && !file.tasks.length && !/^No test (suite )?found/.test(error.message)) {
    return { event: "unloaded", file: file.filepath, error: formatLoadError(error) };
  }
  return { event: "tests", file: file.filepath, tests: listTests(file, []) };
}

// A parse error names its file apart from its stack.
function formatLoadError(error) {
  const { id, loc } = error.__vitest_rollup_error__ || error;
  const file = id || loc?.file;
  return formatError(error) + (file ? `\n    at ${file}:${loc?.line || 0}:0` : "");
}

function listTests(suite, names, inherited) {
  const ownError = suite.result?.errors?.[0];
  const hasFailed = ownError && !/^No test found/.test(ownError.message);
  const hookError = inherited || (hasFailed ? ownError : undefined);
  return suite.tasks.flatMap((task) => {
    const path = [...names, task.name];
    return task.tasks
      ? listTests(task, path, hookError)
      : [{ names: path, ...getOutcome(task, hookError) }];
  });
}

function getOutcome(task, hookError) {
  const state = task.result?.state;
  if (state === "fail") return { status: "failed", error: formatError(task.result.errors?.[0]) };
  if (hookError) return { status: "failed", error: formatError(hookError), hook: true };
  if (state === "pass") {
    return { status: task.fails ? "xfailed" : "passed", rawFailure: task.meta?.mokataFailure };
  }
  return [state, task.mode].some((value) => value === "skip" || value === "todo")
    ? { status: "skipped" }
    : {};
}
