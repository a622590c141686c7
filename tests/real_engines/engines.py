"""How each real engine is pointed at the scripted model. To add one, add a class to ENGINES."""

import json
from abc import ABC, abstractmethod
from urllib.request import Request, urlopen

from machine import PATIENCE_SECONDS, Machine, wait_until
from model import ANTHROPIC, GEMINI, OPENAI_RESPONSES, Api

KEY = "made-up-key-for-a-scripted-model"


class Engine(ABC):
    name: str
    package: str
    version: str
    api: Api
    # Other npm packages that it needs.
    needs: tuple[str, ...] = ()
    compact_command = "/compact"

    @abstractmethod
    def configure(self, machine: Machine, url: str) -> None:
        """Uses the model at `url`, trusts the project, and skips what a first start would ask."""

    @abstractmethod
    def say(self, machine: Machine, prompt: str, *, resume: bool = False) -> None:
        """One headless turn, with hooks on, in a new conversation or in the last one."""

    def compact_and_say(self, machine: Machine, prompt: str) -> None:
        """Has the last conversation compacted, and takes one more turn in it."""
        self.say(machine, self.compact_command, resume=True)
        self.say(machine, prompt, resume=True)


class Claude(Engine):
    name = "claude"
    package = "@anthropic-ai/claude-code"
    version = "2.1.358"
    api = ANTHROPIC

    def configure(self, machine: Machine, url: str) -> None:
        machine.environment |= {
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        state = {
            "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "projects": {str(machine.project): {"hasTrustDialogAccepted": True}},
        }
        machine.write(machine.home / ".claude.json", state)

    def say(self, machine: Machine, prompt: str, *, resume: bool = False) -> None:
        machine.run("claude", "-p", *["--continue"] * resume, stdin=prompt)


class Codex(Engine):
    name = "codex"
    package = "@openai/codex"
    version = "0.177.3"
    api = OPENAI_RESPONSES

    def configure(self, machine: Machine, url: str) -> None:
        machine.environment["SCRIPTED_KEY"] = KEY
        settings = [
            'model_provider = "scripted"',
            f'model_providers.scripted = {{ name = "scripted", base_url = "{url}", env_key = "SCRIPTED_KEY" }}',
            f'projects."{machine.project}".trust_level = "trusted"',
            "check_for_update_on_startup = false",
            "features = { daemon_auto_start = false, plugins = false }",
        ]
        machine.write(machine.home / ".codex/config.toml", "\n".join(settings))

    def say(self, machine: Machine, prompt: str, *options: str, resume: bool = False) -> None:
        # A user accepts new hooks in the interface. This flag is Codex's way for a script.
        options += ("--dangerously-bypass-hook-trust", *["resume", "--last"] * resume)
        machine.run("codex", "exec", *options, "-", stdin=prompt)

    def compact_and_say(self, machine: Machine, prompt: str) -> None:
        self.say(machine, prompt, "-c", "model_auto_compact_token_limit=500", resume=True)


class Gemini(Engine):
    name = "gemini"
    package = "@google/gemini-cli"
    version = "0.72.0"
    api = GEMINI

    def configure(self, machine: Machine, url: str) -> None:
        machine.environment |= {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}
        machine.write(
            machine.home / ".gemini/trustedFolders.json", {str(machine.project): "TRUST_FOLDER"}
        )
        self._write_settings(machine, compression_threshold=0.5)

    def _write_settings(self, machine: Machine, compression_threshold: float) -> None:
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"name": "gemini-2.5-pro", "compressionThreshold": compression_threshold},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "tools": {"useRipgrep": False},
        }
        machine.write(machine.home / ".gemini/settings.json", settings)

    def say(self, machine: Machine, prompt: str, *, resume: bool = False) -> None:
        machine.run("gemini", *["--resume", "latest"] * resume, stdin=prompt)

    def compact_and_say(self, machine: Machine, prompt: str) -> None:
        self._write_settings(machine, compression_threshold=0.0001)
        self.say(machine, prompt, resume=True)
        self._write_settings(machine, compression_threshold=0.5)


class Qwen(Engine):
    name = "qwen"
    compact_command = "/compress"
    package = "@qwen-code/qwen-code"
    version = "0.24.4"
    api = ANTHROPIC
    needs = ("node@22",)

    def configure(self, machine: Machine, url: str) -> None:
        machine.environment |= {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": url}
        settings = {
            "general": {"enableAutoUpdate": False},
            # Each of these makes requests of its own after a turn.
            "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
            "ui": {"enableFollowupSuggestions": False},
            "model": {"name": "claude-sonnet-4-5"},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "anthropic"}},
        }
        machine.write(machine.home / ".qwen/settings.json", settings)

    def say(self, machine: Machine, prompt: str, *, resume: bool = False) -> None:
        machine.run("qwen", *["--continue"] * resume, "--prompt", prompt)


class Opencode(Engine):
    name = "opencode"
    package = "opencode-ai"
    version = "1.19.5"
    api = ANTHROPIC
    prefix = "OPENCODE"

    def configure(self, machine: Machine, url: str) -> None:
        settings = {
            "model": "anthropic/claude-sonnet-4-5",
            "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": KEY}}},
            "snapshot": False,
        }
        machine.environment |= {
            f"{self.prefix}_CONFIG_CONTENT": json.dumps(settings),
            "npm_config_offline": "true",
        }
        for feature in ("AUTOUPDATE", "DEFAULT_PLUGINS", "MODELS_FETCH"):
            machine.environment[f"{self.prefix}_DISABLE_{feature}"] = "1"

    def say(self, machine: Machine, prompt: str, *, resume: bool = False) -> None:
        machine.run(self.name, "run", *["--continue"] * resume, stdin=prompt)

    def compact_and_say(self, machine: Machine, prompt: str) -> None:
        # `run` has no command for it, so this makes the call that the interface makes.
        [session] = (each["session"] for each in machine.noloss("sessions"))
        model = json.dumps({"providerID": "anthropic", "modelID": "claude-sonnet-4-5"}).encode()
        url = f"http://127.0.0.1:4196/session/{session}/summarize"
        with machine.on_terminal(self.name, "serve", "--port", "4196"):
            wait_until(lambda: "listening" in machine.output, "the server")
            urlopen(
                Request(url, model, {"Content-Type": "application/json"}), timeout=PATIENCE_SECONDS
            ).close()
        self.say(machine, prompt, resume=True)


class Kilo(Opencode):
    name = "kilo"
    package = "@kilocode/cli"
    version = "7.7.9"
    prefix = "KILO"


class Opencode2(Opencode):
    name = "opencode2"
    package = "@opencode/cli"
    version = "2.2.5"

    def compact_and_say(self, machine: Machine, prompt: str) -> None:
        [session] = (each["session"] for each in machine.noloss("sessions"))
        machine.run(self.name, "api", "post", f"/api/session/{session}/compact", "--data", "{}")
        machine.run(self.name, "api", "post", f"/api/experimental/session/{session}/wait")
        self.say(machine, prompt, resume=True)


class Pi(Engine):
    name = "pi"
    package = "@earendil-works/pi-coding-agent"
    version = "1.11.0"
    api = ANTHROPIC
    needs = ("node@22",)

    def configure(self, machine: Machine, url: str) -> None:
        machine.environment |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
        models = [{"id": "scripted", "contextWindow": 1_000_000}]
        provider = {"baseUrl": url, "api": "anthropic-messages", "apiKey": KEY, "models": models}
        settings = {
            "defaultProvider": "scripted",
            "defaultModel": "scripted",
            "compaction": {"keepRecentTokens": 1},
        }
        machine.write(machine.home / ".pi/agent/models.json", {"providers": {"scripted": provider}})
        machine.write(machine.home / ".pi/agent/settings.json", settings)
        machine.write(machine.home / ".pi/agent/trust.json", {str(machine.project): True})

    def say(self, machine: Machine, prompt: str, *options: str, resume: bool = False) -> None:
        machine.run("pi", "--print", *options, *["--continue"] * resume, stdin=prompt)

    def compact_and_say(self, machine: Machine, prompt: str) -> None:
        # Only the interface has `/compact`, so an extension makes the same call.
        handler = "(_, context) => new Promise((onComplete, onError) => context.compact({ onComplete, onError }))"
        extension = machine.home / "compact.js"
        machine.write(
            extension,
            f'export default (pi) => pi.registerCommand("shorten", {{ handler: {handler} }})',
        )
        self.say(machine, "/shorten", "--extension", str(extension), resume=True)
        self.say(machine, prompt, resume=True)


class Copilot(Engine):
    name = "copilot"
    package = "@github/copilot"
    version = "1.0.102"
    api = ANTHROPIC

    def configure(self, machine: Machine, url: str) -> None:
        machine.environment |= {
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "claude-sonnet-4.5",
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_TYPE": "anthropic",
        }
        machine.write(
            machine.home / ".copilot/config.json", {"trustedFolders": [str(machine.project)]}
        )

    def say(self, machine: Machine, prompt: str, *, resume: bool = False) -> None:
        machine.run("copilot", *["--continue"] * resume, "--prompt", prompt)


ENGINES: dict[str, Engine] = {
    engine.name: engine
    for engine in (
        Claude(),
        Codex(),
        Gemini(),
        Opencode(),
        Opencode2(),
        Kilo(),
        Pi(),
        Qwen(),
        Copilot(),
    )
}
