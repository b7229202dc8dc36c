// Read mokata's plan for a test run, and write the runner's events as JSON lines.
"use strict";
const fs = require("fs");
const path = require("path");

function readPlan() {
  const directory = process.env.MOKATA_PROBE;
  return { directory, ...JSON.parse(fs.readFileSync(path.join(directory, "plan.json"), "utf8")) };
}

// Remove mokata's additions from `process.env`, and create the event file.
function startSession() {
  const plan = readPlan();
  for (const [name, part, separator] of plan.added) {
    if (!(process.env[name] || "").includes(part)) continue;
    const value = process.env[name]
      .split(part + separator)
      .join("")
      .split(separator + part)
      .join("");
    if (value === "" || value === part) delete process.env[name];
    else process.env[name] = value;
  }
  const file = path.join(plan.directory, `${process.pid}-${process.hrtime.bigint()}.javascript`);
  fs.writeFileSync(file, "");
  const write = (events) => fs.appendFileSync(file, events.map(formatEvent).join(""));
  return { file, plan, selectedFiles: Object.keys(plan.selection), write };
}

function formatEvent(event) {
  return JSON.stringify(event) + "\n";
}

// `error` may be any value, because JavaScript can throw anything.
function formatError(error) {
  if (error === null || typeof error !== "object") return `Error: ${String(error)}`;
  const heading = `${error.name || "Error"}: ${error.message}`;
  const frames = String(error.stack)
    .split("\n")
    .filter((text) => /^\s+at /.test(text));
  return [heading.slice(0, 20000), ...frames].join("\n");
}

module.exports = { formatError, formatEvent, readPlan, startSession };
