"""An OpenAI-compatible server on loopback that costs little CPU. Its answers are no model's.

    python endpoint.py LATENCY_SECONDS

It prints its address. It answers as the workload's labels do. GET takes the requests since the last GET.
"""

import asyncio
import json
import re
import sys
from contextlib import suppress

from workload import QUESTIONS, TURNS, number_in, passes, reason

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_MOST_PROMPTS_KEPT = 5000


class Endpoint:
    def __init__(self, latency: float) -> None:
        self._latency = latency
        self._count = 0
        self._prompts: list[str] = []

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                length = _LENGTH.search(head)
                if head.startswith(b"POST") and length:
                    answer = await self._complete(json.loads(await reader.readexactly(int(length[1]))))
                elif b"/models/" in head.partition(b"\r\n")[0]:
                    answer = {}
                else:
                    answer = self._take_requests()
                body = json.dumps(answer).encode()
                writer.write(
                    b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
                    % (len(body), body)
                )
        writer.close()

    def _take_requests(self) -> dict:
        taken = {"count": self._count, "prompts": self._prompts}
        self._count, self._prompts = 0, []
        return taken

    async def _complete(self, request: dict) -> dict:
        due = asyncio.get_running_loop().time() + self._latency
        texts = [_text(message["content"]) for message in request["messages"]]
        prompt = _prompt(request, texts)
        self._count += 1
        if self._count <= _MOST_PROMPTS_KEPT:
            self._prompts.append(prompt)
        completion = {
            "id": "completion",
            "object": "chat.completion",
            "created": 0,
            "model": request["model"],
            "choices": [{"index": 0, "message": _message(request, texts[-1]), "finish_reason": "stop"}],
            "usage": {"prompt_tokens": len(prompt) // 4, "completion_tokens": 20, "total_tokens": 0},
        }
        await asyncio.sleep(due - asyncio.get_running_loop().time())
        return completion


def _text(content: str | list[dict]) -> str:
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _prompt(request: dict, texts: list[str]) -> str:
    """All that a provider bills as input: the messages, and the form that the reply must take."""
    forms = [request[key] for key in ("response_format", "tools") if key in request]
    return "\n".join([*texts, *(json.dumps(form, separators=(",", ":")) for form in forms)])


def _message(request: dict, transcript: str) -> dict:
    """The reply in the form that the caller wants."""
    number = number_in(transcript)
    resolved = _answer(number, "resolved")
    if "tools" in request:  # autoevals
        arguments = json.dumps({"reasons": resolved["reason"], "choice": resolved["verdict"]})
        function = {"name": request["tools"][0]["function"]["name"], "arguments": arguments}
        return {"role": "assistant", "tool_calls": [{"id": "call", "type": "function", "function": function}]}
    keys = request.get("response_format", {}).get("json_schema", {}).get("schema", {}).get("properties", {})
    goal = {"goal_turn": TURNS if passes(number) else None}
    if not any(key.endswith("verdict") for key in keys):  # DeepEval
        reply = {"reason": resolved["reason"], "score": 10 * passes(number)}
    elif "verdict" in keys:
        reply = resolved | goal
    else:
        reply = {f"{q}_{key}": said for q in QUESTIONS for key, said in _answer(number, q).items()} | goal
    return {"role": "assistant", "content": json.dumps(reply)}


def _answer(number: int, question: str) -> dict[str, str]:
    return {"reason": reason(number, question), "verdict": "yes" if passes(number, question) else "no"}


async def main() -> None:
    server = await asyncio.start_server(Endpoint(float(sys.argv[1])).serve, "127.0.0.1", 0, backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await asyncio.to_thread(sys.stdin.read)  # Ends with the process that started it.


if __name__ == "__main__":
    asyncio.run(main())
