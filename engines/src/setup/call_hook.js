import { execFile } from "node:child_process"

const COMMAND = []
const TIMEOUT_MS = 60_000

/**
 * What `noloss hook` replies to this input. It never rejects, so it can't break a request.
 * @param {{hook_event_name: string, session_id: string, cwd: string, transcript_path?: string, prompt?: string}} input
 * @returns {Promise<{forModel?: string, forUser?: string}>}
 */
const callHook = (input) =>
  new Promise((resolve, reject) => {
    const options = { cwd: input.cwd, timeout: TIMEOUT_MS, maxBuffer: Infinity }
    const child = execFile(COMMAND[0], COMMAND.slice(1), options, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    )
    child.stdin?.on("error", () => {})
    child.stdin?.end(JSON.stringify(input))
  })
    .then((stdout) => JSON.parse(stdout || "{}"))
    .then((reply) => ({ forModel: reply.hookSpecificOutput?.additionalContext, forUser: reply.systemMessage }))
    .catch((error) => ({
      forUser: `noloss could not be run (${error.message}), so a compaction may lose things. Run \`noloss doctor\`.`,
    }))
