"""An OpenAI-compatible server on loopback. A Python function decides each reply; it is no model.

def decide(request):
    return verdict("yes" if "refund_id" in request.last else "no")

with Endpoint(decide) as endpoint:
    write("judges/mini.yaml", endpoint.judge_yaml())
    ...
    assert len(endpoint.requests) == 200

`decide` runs in a thread of its own, and returns text, a dict (sent as JSON text), or what
`completion` or `failure` make, or DROP or HANG.
"""

import contextlib
import json
import threading
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml

DROP = object()
HANG = object()


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    raw: bytes
    attempt: int
    """How many times the same body came before."""

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def text(self):
        """All the messages."""
        return "\n".join(str(message.get("content") or "") for message in self.body["messages"])

    @property
    def last(self):
        """The last message: for a judge, the transcript."""
        return self.body["messages"][-1]["content"]


@dataclass
class Response:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Completion:
    message: dict
    choice: dict
    top: dict


def verdict(word, reason="Decided by the test.", **more):
    return {"reason": reason, "verdict": word, **more}


def completion(content=None, *, finish_reason="stop", refusal=None, tool_calls=None, logprobs=None, **top):
    """A 200 answer. `top` replaces keys of the response, such as `model` or `usage`."""
    text = json.dumps(content) if isinstance(content, dict) else content
    message = {"role": "assistant", "content": text, "refusal": refusal, "tool_calls": tool_calls}
    return Completion(message, {"finish_reason": finish_reason, "logprobs": logprobs}, top)


def tool_call(name, id="call_1", **arguments):
    """For the `tool_calls` of `completion`."""
    return {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def failure(status, message="It failed.", *, headers=None, **error):
    """An HTTP error. `error` may give `type`, `code` and `param`."""
    return Response(status, {"error": {"message": message, **error}}, headers or {})


class Endpoint:
    def __init__(self, decide=lambda request: verdict("yes"), *, served_model=None, tls=None):
        self.decide = decide
        self.served_model = served_model
        self.requests = []
        self.shutdown_dates = {}
        """By model. Asking for one is not among `requests`."""
        self.peak_in_flight = 0
        self._in_flight = 0
        self._seen = Counter()
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def judge_yaml(self, **keys):
        return yaml.safe_dump({"kind": "llm", "model": "stand-in", "base_url": self.url, **keys})

    def respond(self, request):
        """A Response, DROP or HANG."""
        answer = self.decide(request)
        if isinstance(answer, str | dict):
            answer = completion(answer)
        if not isinstance(answer, Completion):
            return answer
        prompt, written = -(-len(request.text) // 4), len(answer.message["content"] or "") // 4
        body = {
            "object": "chat.completion",
            "model": self.served_model or request.body["model"],
            "choices": [{"index": 0, "message": answer.message, **answer.choice}],
            "usage": {"prompt_tokens": prompt, "completion_tokens": written},
        }
        return Response(200, {**body, **answer.top})

    def receive(self, method, path, headers, raw):
        if method == "GET" and (model := unquote(urlsplit(path).path.partition("/models/")[2])):
            return Response(200, {"id": model, "shutdown_date": self.shutdown_dates.get(model)})
        with self._lock:
            request = Request(method, path, headers, raw, self._seen[raw])
            self._seen[raw] += 1
            self.requests.append(request)
            self._in_flight += 1
            self.peak_in_flight = max(self.peak_in_flight, self._in_flight)
        try:
            response = self.respond(request)
        finally:
            with self._lock:
                self._in_flight -= 1
        if response is HANG:
            self._closing.wait()
        return response


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.endpoint.receive(self.command, self.path, headers, raw)
        if response is DROP or response is HANG:
            self.close_connection = True
            return
        body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        sent = {"Content-Type": "application/json", "Content-Length": len(body), **response.headers}
        for name, value in sent.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PATCH = do_CONNECT = do_POST  # noqa: N815

    def log_message(self, *_):
        pass
