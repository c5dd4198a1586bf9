"""run_deepeval.py CONVERSATIONS BASE_URL CONCURRENCY QUESTION...: print how many passed, of how many.

Tuned for speed: one shared HTTP client, no display and no cache on disk.
"""

import json
import sys
from pathlib import Path

import openai
from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig
from deepeval.metrics import ConversationalGEval
from deepeval.models import OpenAIModel
from deepeval.test_case import ConversationalTestCase, MultiTurnParams, Turn

path, base_url, concurrency, *questions = sys.argv[1:]
http = openai.DefaultAsyncHttpxClient()
metrics = [
    ConversationalGEval(
        name=f"Question {number}",
        evaluation_params=[MultiTurnParams.CONTENT],
        evaluation_steps=[question],
        model=OpenAIModel(model="gpt-4.1-mini", base_url=base_url, api_key="none", async_http_client=http),
        strict_mode=True,
    )
    for number, question in enumerate(questions, 1)
]
with Path(path).open() as lines:
    cases = [
        ConversationalTestCase(name=record["id"], turns=[Turn(**message) for message in record["messages"]])
        for record in map(json.loads, lines)
    ]
results = evaluate(
    cases,
    metrics,
    async_config=AsyncConfig(max_concurrent=int(concurrency)),
    display_config=DisplayConfig(show_indicator=False, print_results=False),
    cache_config=CacheConfig(write_cache=False),
).test_results
print(sum(result.success for result in results), len(results))
