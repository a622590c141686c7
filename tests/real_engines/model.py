"""A model on loopback that always says the same thing, and remembers what it was asked."""

import itertools
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

Json = dict[str, object]
_IDS = itertools.count(1)


@dataclass(frozen=True)
class Answer:
    """What the model says, and how large it claims the request was."""

    text: str = "Understood."
    input_tokens: int = 1000


@dataclass(frozen=True)
class Api:
    """One vendor's HTTP API."""

    stream: Callable[[Answer], list[Json]]
    whole: Callable[[Answer], Json]
    # Whether a request is a turn of the conversation, and not for a title or the like.
    is_turn: Callable[[str, Json], bool]


def _anthropic_message(answer: Answer) -> Json:
    return {
        "id": f"msg_{next(_IDS)}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [{"type": "text", "text": answer.text}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": answer.input_tokens, "output_tokens": 5},
    }


def _anthropic_stream(answer: Answer) -> list[Json]:
    opening = _anthropic_message(answer) | {"content": [], "stop_reason": None}
    return [
        {"type": "message_start", "message": opening},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {
            "type": "content_block_delta",
            "index": 0,
            "delta": {"type": "text_delta", "text": answer.text},
        },
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"output_tokens": 5},
        },
        {"type": "message_stop"},
    ]


def _responses_stream(answer: Answer) -> list[Json]:
    number, tokens = next(_IDS), answer.input_tokens
    content = [{"type": "output_text", "text": answer.text}]
    message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    usage = {"input_tokens": tokens, "output_tokens": 5, "total_tokens": tokens + 5}
    return [
        {"type": "response.output_item.done", "output_index": 0, "item": message},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def _gemini_response(answer: Answer) -> Json:
    content = {"role": "model", "parts": [{"text": answer.text}]}
    return {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": answer.input_tokens, "candidatesTokenCount": 5},
        "totalTokens": answer.input_tokens,
    }


ANTHROPIC = Api(
    stream=_anthropic_stream,
    whole=_anthropic_message,
    is_turn=lambda _, body: bool(body.get("tools") and body.get("stream")),
)
OPENAI_RESPONSES = Api(
    stream=_responses_stream,
    whole=lambda _: {},
    is_turn=lambda _, body: "thread_title" not in json.dumps(body.get("client_metadata")),
)
GEMINI = Api(
    stream=lambda answer: [_gemini_response(answer)],
    whole=_gemini_response,
    is_turn=lambda path, _: ":streamGenerateContent" in path,
)


class Model(ThreadingHTTPServer):
    """Gives `answer` to every request. `turns` holds the JSON of each turn's request."""

    def __init__(self, api: Api) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.api = api
        self.answer = Answer()
        self.turns: list[str] = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: object, client_address: object) -> None:
        """An engine that is ended drops its connection."""


class _Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        model = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if model.api.is_turn(self.path, body):
            model.turns.append(json.dumps(body, ensure_ascii=False))
        if body.get("stream") or "alt=sse" in self.path:
            kind, text = "text/event-stream", "".join(map(_event, model.api.stream(model.answer)))
        else:
            kind, text = "application/json", json.dumps(model.api.whole(model.answer))
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def _event(data: Json) -> str:
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"
