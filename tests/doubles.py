"""Stand-ins for a model: a scripted chat model, and a loopback server that speaks OpenAI and Ollama."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import Field


def action(name, **arguments):
    return json.dumps({"action": name, "action_input": arguments})


def fenced(code):
    return f"```python\n{code}```"


class ScriptedChat(BaseChatModel):
    """Gives its replies in turn, then the last for ever. Each is text, a message or a function of the prompt."""

    replies: list[Any]
    prompts: list[str] = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "scripted"

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        reply = self.replies[min(len(self.prompts), len(self.replies) - 1)]
        self.prompts.append("\n".join(message.text for message in messages))
        reply = reply(self.prompts[-1]) if callable(reply) else reply
        message = AIMessage(reply) if isinstance(reply, str) else reply
        return ChatResult(generations=[ChatGeneration(message=message)])


def scripted(*replies):
    return ScriptedChat(replies=list(replies))


@dataclass
class Reply:
    """With a status other than 200, `text` is the error. Status 0 drops the connection."""

    text: str = ""
    status: int = 200
    finish: str = "stop"
    tool_call: tuple[str, dict] | None = None
    headers: dict = field(default_factory=dict)
    hang: bool = False


@dataclass
class Request:
    path: str
    authorization: str | None
    body: dict


class ModelServer(ThreadingHTTPServer):
    """`with ModelServer("hello") as server:` gives its replies in turn, then the last for ever."""

    def __init__(self, *replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies = [Reply(reply) if isinstance(reply, str) else reply for reply in replies]
        self.requests = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = server.replies[min(len(server.requests), len(server.replies) - 1)]
        server.requests.append(Request(self.path, self.headers["Authorization"], body))
        if reply.hang:
            server.closing.wait()
        if reply.hang or not reply.status:
            return
        answer = _ollama if self.path == "/api/chat" else _openai
        data = json.dumps(answer(reply) if reply.status == 200 else {"error": reply.text}).encode()
        self.send_response(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(data), **reply.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def _message(reply, encode):
    message = {"role": "assistant", "content": reply.text}
    if reply.tool_call:
        function = {"name": reply.tool_call[0], "arguments": encode(reply.tool_call[1])}
        message["tool_calls"] = [{"id": "1", "type": "function", "function": function}]
    return message


def _ollama(reply):
    counts = {"prompt_eval_count": 11, "eval_count": 7}
    return {
        "model": "m",
        "message": _message(reply, dict),
        "done": True,
        "done_reason": reply.finish,
    } | counts


def _openai(reply):
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": "m",
        "choices": [{"index": 0, "message": _message(reply, json.dumps), "finish_reason": reply.finish}],
        "usage": {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18},
    }
