// Brings one seed to an interface that noloss starts, so that the seed is not among its arguments.
import { readFileSync, rmSync } from "node:fs"

/**
 * Takes the seed, which is there only once: a reloaded plugin must not send it again.
 * It is in a file of its own because the engine keeps a copy of any large module.
 * @returns {string | undefined}
 */
const takeSeed = () => {
  const file = new URL("seed.md", import.meta.url)
  try {
    const seed = readFileSync(file, "utf8")
    rmSync(file)
    return seed
  } catch {}
}

/** @type {{placeholder: string, resume: string | null}} */
const { placeholder, resume } = JSON.parse(readFileSync(new URL("launch.json", import.meta.url), "utf8"))

/** Version 1 ignores `--prompt` when it resumes a session, so the plugin sends the seed itself. */
const sendToSession = async (client) => {
  const path = { id: resume }
  // Without the session's agent, one that was only planning would be allowed to edit.
  const { data: session } = await client.session.get({ path })
  const text = takeSeed()
  if (text) await client.session.promptAsync({ path, body: { agent: session?.agent, parts: [{ type: "text", text }] } })
}

export default {
  id: "noloss-seed",
  server: async ({ client }) => {
    // Not awaited: the server answers only once its plugins have loaded.
    if (resume) sendToSession(client)
    return {
      "chat.message": async (_, { parts }) => {
        for (const part of parts) if (part.text === placeholder) part.text = takeSeed() ?? part.text
      },
    }
  },
  setup: async ({ session }) => {
    await session?.hook("prompt", ({ prompt }) => {
      if (prompt.text === placeholder) prompt.text = takeSeed() ?? prompt.text
    })
  },
}
