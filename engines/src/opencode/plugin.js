// Written by `noloss install ENGINE`, which replaces it; `noloss uninstall ENGINE` removes it.
import { randomBytes } from "node:crypto"
CALL_HOOK
/**
 * @param {"request" | "idle"} event
 * @param {string} session
 * @param {string} cwd
 * @param {string} [prompt] The message that starts a turn, if that has yet to be stored.
 */
const hook = (event, session, cwd, prompt) =>
  callHook({ hook_event_name: `ENGINE.${event}`, session_id: session, cwd, prompt })

// The hook repeats the current seed before every request. If the request lacks it, the plugin adds
// it, and stores it in the conversation: later requests then have it, and noloss finds its receipt.

/** The plugin for opencode 1 and its forks. */
const server = async ({ directory, client }) => {
  const call = async (event, session) => {
    const { forModel, forUser: message } = await hook(event, session, directory)
    if (message) client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
    return forModel
  }
  const summarising = new Set()
  return {
    "experimental.session.compacting": async ({ sessionID }) => void summarising.add(sessionID),
    "experimental.chat.messages.transform": async (_, { messages }) => {
      const last = messages.findLast(({ info }) => info.role === "user")
      if (!last || summarising.delete(last.info.sessionID)) return
      const { id: messageID, sessionID } = last.info
      const text = await call("request", sessionID)
      if (!text || messages.some(({ parts }) => parts.some((part) => part.text === text))) return
      // Parts are ordered by id, and this one sorts after the message's others.
      const id = `${last.parts.at(-1)?.id ?? "prt_"}${randomBytes(4).toString("hex")}`
      const part = { id, messageID, sessionID, type: "text", synthetic: true, text }
      last.parts.push(part)
      // The client that plugins get has no method for this documented route.
      const url = `/session/${sessionID}/message/${messageID}/part/${id}`
      await client._client?.patch({ url, body: part }).catch(() => {})
    },
    event: async ({ event }) => {
      if (event.type === "session.idle") await call("idle", event.properties.sessionID)
    },
  }
}

/** The plugin for opencode 2. Version 1 calls it too, with no `session`. */
const setup = async ({ session, location }) => {
  if (!session) return
  // A plugin in the server can't show a toast, but the conversation shows a description.
  const call = async (sessionID, prompt) => {
    const { forModel, forUser } = await hook("request", sessionID, location.directory, prompt)
    return { text: forModel ?? forUser, description: forUser ?? "noloss: the open items" }
  }
  // Only here is it stored: at any other time the model would answer it in a turn of its own.
  await session.hook("prompt", async ({ sessionID, prompt }) => {
    const { text, description } = await call(sessionID, prompt.text)
    const store = async () => {
      const history = await session.context({ sessionID })
      if (history.some((message) => message.text === text)) return
      await session.synthetic({ sessionID, text, description, resume: false })
    }
    if (text) await store().catch(() => {})
  })
  await session.hook("context", async ({ sessionID, messages }) => {
    const { text } = await call(sessionID)
    if (!text || messages.some(({ content }) => content.some((part) => part.text?.includes(text)))) return
    const prompt = messages.findLastIndex(({ role }) => role === "user")
    messages.splice(Math.max(prompt, 0), 0, { role: "user", content: [{ type: "text", text }] })
  })
  await session.hook("experimental.idle", async ({ sessionID }) => {
    await hook("idle", sessionID, location.directory)
  })
}

export default { id: "noloss", server, setup }
