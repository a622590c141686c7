// Written by `noloss install pi`, which replaces it; `noloss uninstall pi` removes it.
CALL_HOOK
export default (pi) => {
  /** The message that `noloss hook` has for the model, if any. */
  const call = async (event, { cwd, sessionManager, hasUI, ui }, prompt) => {
    const transcript_path = sessionManager.getSessionFile()
    if (!transcript_path) return
    const session_id = sessionManager.getSessionId()
    const { forModel, forUser } = await callHook({ hook_event_name: event, session_id, transcript_path, cwd, prompt })
    if (forUser && hasUI) ui.notify(forUser, "warning")
    else if (forUser) console.error(forUser)
    return forModel ? { customType: "noloss", content: forModel, display: false } : undefined
  }

  pi.on("before_agent_start", async ({ prompt }, context) => ({
    message: await call("before_agent_start", context, prompt),
  }))
  pi.on("agent_settled", async (_, context) => void (await call("agent_settled", context)))

  // Within a turn, pi stores a message only after the next response. Until then it is added here.
  let unstored
  pi.on("session_compact", async (_, context) => {
    unstored = await call("session_compact", context)
    if (unstored) pi.sendMessage(unstored, { triggerTurn: false })
  })
  pi.on("context", ({ messages }) => {
    if (!unstored || messages.some(({ content }) => content === unstored.content)) return
    return { messages: [...messages, { role: "custom", ...unstored, timestamp: Date.now() }] }
  })
  for (const event of ["turn_end", "session_tree"]) pi.on(event, () => void (unstored = undefined))
}
