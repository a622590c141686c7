// Brings one seed to an interface that noloss starts, so that the seed is not among its arguments.
import { readFileSync } from "node:fs"

const { placeholder, seed } = JSON.parse(readFileSync(new URL("seed.json", import.meta.url), "utf8"))

export default (pi) =>
  pi.on("input", ({ text }) =>
    // The user's `@file` arguments come before the first prompt.
    text.endsWith(placeholder) ? { action: "transform", text: text.slice(0, -placeholder.length) + seed } : undefined,
  )
