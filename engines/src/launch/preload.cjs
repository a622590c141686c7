// Node loads this before the engine. It puts the seed in the place of the prompt that was given as
// an argument. That changes only this process's memory, so other users can't read the seed.
const { readFileSync, realpathSync } = require("node:fs")
const { basename } = require("node:path")

const { placeholder, seed, nodeOptions, variables, wrapper } = JSON.parse(readFileSync(`${__dirname}/seed.json`, "utf8"))
const at = process.argv.indexOf(placeholder)

// The first processes only start another, and would pass the seed to it as an argument.
const isWrapper = at >= 0 && basename(realpathSync(process.argv[1])) === wrapper
if (variables.some((name) => process.env[name]) && !isWrapper) {
  if (at >= 0) process.argv[at] = seed
  // The commands that the agent runs must not load this file.
  if (nodeOptions) process.env.NODE_OPTIONS = nodeOptions
  else delete process.env.NODE_OPTIONS
}
