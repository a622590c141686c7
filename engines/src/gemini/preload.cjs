// Node loads this before Gemini CLI. It puts the seed in the place of the prompt that was given as
// an argument. That changes only this process's memory, so other users can't read the seed.
const { readFileSync } = require("node:fs")

// The first process only starts a second, and would pass the seed to it as an argument.
if (process.env.GEMINI_CLI_NO_RELAUNCH || process.env.SANDBOX) {
  const { placeholder, seed, nodeOptions } = JSON.parse(readFileSync(`${__dirname}/seed.json`, "utf8"))
  const at = process.argv.indexOf(placeholder)
  if (at >= 0) process.argv[at] = seed
  // The commands that the agent runs must not load this file.
  if (nodeOptions) process.env.NODE_OPTIONS = nodeOptions
  else delete process.env.NODE_OPTIONS
}
