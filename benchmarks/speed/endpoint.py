"""An OpenAI-compatible server on loopback that costs little CPU. Its answers are no model's.

    python endpoint.py LATENCY_SECONDS

It prints its address. A `verdict` is "yes" if the last message holds RESOLVED_WHEN. GET takes the counters.
"""

import asyncio
import json
import os
import re
import sys
from contextlib import suppress

from workload import RESOLVED_WHEN

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_REASON = "The customer's request was dealt with."


class Endpoint:
    def __init__(self, latency: float) -> None:
        self._latency = latency
        self._requests = self._characters = 0
        self._fixed_part = ""

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                length = _LENGTH.search(head)
                if head.startswith(b"POST") and length:
                    answer = await self._complete(json.loads(await reader.readexactly(int(length[1]))))
                elif b"/models/" in head.partition(b"\r\n")[0]:
                    answer = {}
                else:
                    answer = self._take_counters()
                body = json.dumps(answer).encode()
                writer.write(
                    b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
                    % (len(body), body)
                )
        writer.close()

    def _take_counters(self) -> dict[str, int]:
        counters = {
            "requests": self._requests,
            "characters": self._characters,
            "fixed": len(self._fixed_part),
        }
        self._requests = self._characters = 0
        return counters

    async def _complete(self, request: dict) -> dict:
        due = asyncio.get_running_loop().time() + self._latency
        texts = [_text(message["content"]) for message in request["messages"]]
        self._count(prompt := "".join(texts))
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

    def _count(self, prompt: str) -> None:
        if not self._requests:
            self._fixed_part = prompt
        elif not prompt.startswith(self._fixed_part):
            self._fixed_part = os.path.commonprefix([self._fixed_part, prompt])  # noqa: RUF071
        self._requests += 1
        self._characters += len(prompt)


def _text(content: str | list[dict]) -> str:
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _message(request: dict, transcript: str) -> dict:
    """The reply in the form that the caller wants."""
    resolved = RESOLVED_WHEN in transcript
    word = "yes" if resolved else "no"
    if "tools" in request:  # autoevals
        arguments = json.dumps({"reasons": _REASON, "choice": word})
        function = {"name": request["tools"][0]["function"]["name"], "arguments": arguments}
        return {"role": "assistant", "tool_calls": [{"id": "call", "type": "function", "function": function}]}
    schema = request.get("response_format", {}).get("json_schema", {}).get("schema", {})
    if "verdict" in schema.get("properties", {}):  # voirdire
        reply = {"reason": _REASON, "verdict": word, "goal_turn": 4 if resolved else None}
    else:  # DeepEval
        reply = {"reason": _REASON, "score": 10 if resolved else 0}
    return {"role": "assistant", "content": json.dumps(reply)}


async def main() -> None:
    server = await asyncio.start_server(Endpoint(float(sys.argv[1])).serve, "127.0.0.1", 0, backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await asyncio.to_thread(sys.stdin.read)  # Ends with the process that started it.


if __name__ == "__main__":
    asyncio.run(main())
