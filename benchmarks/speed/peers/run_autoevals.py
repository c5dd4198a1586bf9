"""run_autoevals.py CONVERSATIONS BASE_URL CONCURRENCY QUESTION: print how many passed, of how many.

Autoevals has no runner, so the loop is ours. It stores nothing.
"""

import asyncio
import json
import sys
from pathlib import Path

from autoevals import LLMClassifier, init
from openai import AsyncOpenAI


async def main(path: str, base_url: str, concurrency: str, question: str) -> None:
    init(AsyncOpenAI(base_url=base_url, api_key="none"))
    judge = LLMClassifier("Resolved", "{{output}}\n\n" + question, {"yes": 1, "no": 0}, model="gpt-4.1-mini")
    scores = []

    async def work() -> None:
        for line in lines:
            transcript = "\n".join(f"{m['role']}: {m['content']}" for m in json.loads(line)["messages"])
            scores.append((await judge.eval_async(output=transcript)).score)

    with Path(path).open() as lines:
        await asyncio.gather(*(work() for _ in range(int(concurrency))))
    print(sum(scores), len(scores))


asyncio.run(main(*sys.argv[1:]))
