// OpenCode runs no command hooks, so this plugin forwards its events to mokata-hook.
import { spawn } from "node:child_process"
import { delimiter, dirname, isAbsolute } from "node:path"

const HOOK = HOOK_COMMAND
const SHELL_TOOLS = new Set(["bash"])
const FILE_TOOLS = new Set(["write", "edit", "multiedit", "patch", "apply_patch"])
const BLOCK_EXIT_CODE = 2
const TIMEOUT_MS = 60_000

function runCommand(command, cwd, stdin) {
  return new Promise((resolve) => {
    const child = spawn(command[0], command.slice(1), { cwd })
    const result = { stdout: "", stderr: "" }
    // Not spawn's own timeout: "close" would still wait for a grandchild that holds the pipes.
    const timer = setTimeout(() => {
      child.kill("SIGKILL")
      finish({ fault: `no answer within ${TIMEOUT_MS} ms` })
    }, TIMEOUT_MS)
    function finish(outcome) {
      clearTimeout(timer)
      resolve({ ...result, ...outcome })
    }
    for (const stream of ["stdout", "stderr"]) {
      child[stream].setEncoding("utf8").on("data", (text) => (result[stream] += text))
    }
    // A machine without mokata is not locked out.
    child.on("error", ({ code, message }) => finish(code === "ENOENT" ? {} : { fault: message }))
    child.on("close", (code, signal) => {
      const isResponse = code === 0 || code === BLOCK_EXIT_CODE
      finish(isResponse ? { code } : { fault: `exit status ${code ?? signal}` })
    })
    child.stdin.on("error", () => {}).end(stdin)
  })
}

function parseContext(stdout) {
  try {
    return JSON.parse(stdout).context ?? ""
  } catch {
    return ""
  }
}

async function findInstallDirectory(cwd) {
  const program = HOOK.at(-1)
  if (isAbsolute(program)) return dirname(program)
  if (HOOK.length === 1) return ""
  const { code, stdout } = await runCommand([...HOOK.slice(0, -1), "--where", program], cwd, "")
  return code === 0 ? dirname(stdout.trim()) : ""
}

export const Mokata = async ({ directory, worktree }) => {
  const installDirectory = await findInstallDirectory(directory)
  // For each session, the hook's responses to its start and to its latest prompt.
  const briefings = new Map()
  const promptContexts = new Map()

  async function callHook(event, input, output, source) {
    const payload = { client: "opencode", event, directory, worktree, input, output, source }
    const stdin = JSON.stringify(payload)
    const { code, stdout, stderr, fault } = await runCommand([...HOOK, "guard"], directory, stdin)
    const blockReason = code === BLOCK_EXIT_CODE ? stderr.trim() || "BLOCKED by mokata-hook" : ""
    return { blockReason, fault, context: parseContext(stdout) }
  }

  return {
    "tool.execute.before": async (input, output) => {
      const { tool } = input
      if (!SHELL_TOOLS.has(tool) && !FILE_TOOLS.has(tool) && !tool.startsWith("mokata_")) return
      const { blockReason, fault } = await callHook("tool.execute.before", input, output)
      if (blockReason) throw new Error(blockReason)
      if (fault) {
        const repair = "Ask the person to run `mokata doctor --wiring`."
        throw new Error(`BLOCKED [hook-fault] mokata-hook failed (${fault}). ${repair}`)
      }
    },
    "tool.execute.after": async (input, output) => {
      if (!SHELL_TOOLS.has(input.tool)) return
      // The command has run, so the model gets its output and `blockReason` together.
      const { blockReason, context } = await callHook("tool.execute.after", input, output)
      if (blockReason || context) output.output += `\n\n${blockReason || context}`
    },
    event: async ({ event }) => {
      if (event.type === "session.created") {
        briefings.set(event.properties.info.id, callHook(event.type, event))
      } else if (event.type === "session.idle") {
        await callHook(event.type, event)
      }
    },
    "chat.message": async (input, output) => {
      // A session that is resumed is not created again, and keeps no system text from before.
      if (!briefings.has(input.sessionID)) {
        briefings.set(input.sessionID, callHook("session.created", input, undefined, "resume"))
      }
      await briefings.get(input.sessionID)
      const response = await callHook("chat.message", input, output)
      if (response.context) promptContexts.set(input.sessionID, response)
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      for (const response of [await briefings.get(sessionID), promptContexts.get(sessionID)]) {
        if (response?.context) output.system.push(response.context)
      }
    },
    "shell.env": async ({ sessionID }, output) => {
      if (sessionID) output.env.OPENCODE_SESSION_ID = sessionID
      // Last, so that the `python` beside mokata does not shadow the project's.
      const searchPath = output.env.PATH ?? process.env.PATH
      if (installDirectory) output.env.PATH = `${searchPath}${delimiter}${installDirectory}`
    },
  }
}
