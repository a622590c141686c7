// Written by `noloss install opencode`, which replaces it; `noloss uninstall opencode` removes it.
import { execFile } from "node:child_process"

const COMMAND = []
const TIMEOUT_MS = 60_000

/**
 * What `noloss hook` replies to an event. It never rejects, so it can't break a request.
 * @param {string} event
 * @param {string} session
 * @param {string} cwd
 * @returns {Promise<{hookSpecificOutput?: {additionalContext: string}, systemMessage?: string}>}
 */
const hook = (event, session, cwd) =>
  new Promise((resolve, reject) => {
    const options = { cwd, timeout: TIMEOUT_MS, maxBuffer: Infinity }
    const child = execFile(COMMAND[0], COMMAND.slice(1), options, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    )
    child.stdin?.on("error", () => {})
    child.stdin?.end(JSON.stringify({ hook_event_name: event, session_id: session, cwd }))
  })
    .then((stdout) => JSON.parse(stdout || "{}"))
    .catch((error) => ({
      systemMessage: `noloss could not be run (${error.message}), so a compaction may lose things. Run \`noloss doctor\`.`,
    }))

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Noloss = async ({ directory, client }) => {
  /** @type {(event: string, session: string) => Promise<string | undefined>} */
  const call = async (event, session) => {
    const { hookSpecificOutput, systemMessage: message } = await hook(event, session, directory)
    if (message) client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
    return hookSpecificOutput?.additionalContext
  }
  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const context = sessionID && (await call("opencode.request", sessionID))
      if (context) system.push(context)
    },
    event: async ({ event }) => {
      if (event.type === "session.idle") await call("opencode.idle", event.properties.sessionID)
    },
  }
}
