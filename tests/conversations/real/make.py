"""Write this folder's files with the real packages. The conversation is scripted, and no model is called.

Run it in an environment of its own, with mlflow, inspect-ai, botbuilder-schema and
openinference-instrumentation-openai: `python make.py [mlflow] [inspect] [openinference] [bot_framework]`.
"""

import gzip
import json
import os
import re
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

HERE = Path(__file__).parent.resolve()
CALL = {"id": "c1", "type": "function", "function": {"name": "issue_refund", "arguments": '{"order": "K7"}'}}
SCRIPT = [
    {"role": "assistant", "content": "Which order?"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "assistant", "content": "Your refund is on its way."},
]
QUESTIONS = ["I want a refund.", "K7"]


def save(name, text):
    """Without the folders of the machine that made it."""
    text = re.sub(
        rf"{re.escape(str(HERE))}|{re.escape(str(Path.cwd()))}|{re.escape(sys.prefix)}", "/app", text
    )
    content = text.encode()
    (HERE / name).write_bytes(gzip.compress(content, mtime=0) if name.endswith(".gz") else content)


def scripted_client(replies):
    import httpx2
    import openai

    replies = iter(replies)

    def answer(request):
        message = next(replies)
        finish = "tool_calls" if "tool_calls" in message else "stop"
        choices = [{"index": 0, "message": message, "finish_reason": finish}]
        body = {"id": os.urandom(6).hex(), "object": "chat.completion", "created": 1, "model": "script"}
        return httpx2.Response(200, json=body | {"choices": choices})

    transport = httpx2.Client(transport=httpx2.MockTransport(answer))
    return openai.OpenAI(api_key="none", base_url="http://127.0.0.1:9/v1", http_client=transport)


def mlflow():
    os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_ENABLE_ASYNC_TRACE_LOGGING": "false"}
    os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""  # or it downloads prices
    import mlflow
    from mlflow.entities import AssessmentSource

    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    mlflow.set_experiment("refunds")
    mlflow.openai.autolog()

    @mlflow.trace(span_type="TOOL")
    def issue_refund(order):
        if session == "failed":
            raise TimeoutError("timed out")
        return {"refund_id": 41}

    @mlflow.trace(span_type="AGENT")
    def turn(question):
        mlflow.update_current_trace(
            metadata={"mlflow.trace.session": session, "mlflow.trace.user": "ann"}, tags={"plan": "pro"}
        )
        history.append({"role": "user", "content": question})
        while True:
            message = client.chat.completions.create(model="script", messages=history).choices[0].message
            history.append(message.model_dump(exclude_none=True))
            if not message.tool_calls:
                return message.content
            try:
                result = json.dumps(issue_refund("K7"))
            except TimeoutError as error:
                result = str(error)
            history.append({"role": "tool", "tool_call_id": "c1", "content": result})

    for session in ("refunded", "failed"):
        client, history = scripted_client(SCRIPT), []
        for question in QUESTIONS:
            turn(question)
        for kind, name, value in (("HUMAN", "ann", session == "refunded"), ("LLM_JUDGE", "script", True)):
            source = AssessmentSource(source_type=kind, source_id=name)
            trace = mlflow.get_last_active_trace_id()
            mlflow.log_feedback(trace_id=trace, name="resolved", value=value, source=source)
    mlflow.openai.autolog(disable=True)
    traces = mlflow.search_traces(return_type="list")
    save("mlflow.jsonl.gz", "".join(trace.to_json() + "\n" for trace in traces))
    save("mlflow.csv.gz", mlflow.search_traces().to_csv(index=False))


def inspect():
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.log import read_eval_log, write_eval_log
    from inspect_ai.model import ChatMessageUser, ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import includes
    from inspect_ai.solver import solver, use_tools
    from inspect_ai.tool import ToolError, tool

    outcomes = iter([True, False] * 2)

    @tool
    def issue_refund():
        async def execute(order: str):
            """Refund an order.

            Args:
                order: Its number.
            """
            if not next(outcomes):
                raise ToolError("timed out")
            return '{"refund_id": 41}'

        return execute

    @solver
    def two_turns():
        async def solve(state, generate):
            state = await generate(state)
            state.messages.append(ChatMessageUser(content=QUESTIONS[1]))
            return await generate(state)

        return solve

    def outputs():
        for step in SCRIPT * 4:
            if step["content"]:
                output = ModelOutput.from_content("mockllm", step["content"])
            else:
                output = ModelOutput.for_tool_call("mockllm", "issue_refund", {"order": "K7"}, content="")
            output.usage = ModelUsage()
            yield output

    samples = [
        Sample(QUESTIONS[0], target="refund", id=name, metadata={"plan": "pro"})
        for name in ("refunded", "failed")
    ]
    task = Task(samples, solver=[use_tools(issue_refund()), two_turns()], scorer=includes(), name="refunds")
    model = get_model("mockllm/model", custom_outputs=outputs())
    (log,) = eval(task, model=model, epochs=2, max_samples=1, log_dir="logs", display="none")
    (HERE / "inspect.eval").write_bytes(Path(log.location).read_bytes())
    write_eval_log(read_eval_log(log.location), "log.json")
    save("inspect.json.gz", Path("log.json").read_text())


def openinference():
    """Forty turns, which need more attributes than the SDK keeps by default."""
    from openinference.instrumentation import using_session
    from openinference.instrumentation.openai import OpenAIInstrumentor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    OpenAIInstrumentor().instrument(tracer_provider=provider)
    history = []
    with using_session("long"):
        for number in range(1, 41):
            history.append({"role": "user", "content": f"Q{number}"})
            steps = [{"role": "assistant", "content": None, "tool_calls": [CALL | {"id": f"c{number}"}]}]
            steps = steps * (number % 2) + [{"role": "assistant", "content": f"A{number}"}]
            client = scripted_client(steps)
            for step in steps:
                client.chat.completions.create(model="script", messages=history)
                history.append(step)
                if "tool_calls" in step:
                    history.append({"role": "tool", "tool_call_id": f"c{number}", "content": f"R{number}"})
    OpenAIInstrumentor().uninstrument()
    spans = exporter.get_finished_spans()
    save("openinference.jsonl.gz", "".join(span.to_json(indent=None) + "\n" for span in spans))


def bot_framework():
    from botbuilder.schema import Activity, Attachment, ChannelAccount, ConversationAccount

    user, bot = ChannelAccount(id="ann", role="user"), ChannelAccount(id="shop", role="bot")
    label = Attachment(content_type="application/pdf", name="label.pdf", content_url="label.pdf")
    steps = [
        (user, bot, {"type": "conversationUpdate", "members_added": [user]}),
        (user, bot, {"type": "message", "text": QUESTIONS[0]}),
        (bot, user, {"type": "typing"}),
        (bot, user, {"type": "message", "text": "Which order?"}),
        (user, bot, {"type": "message", "value": {"order": "K7"}}),
        (bot, user, {"type": "message", "attachments": [label]}),
    ]
    activities = [
        Activity(
            id=str(second),
            timestamp=datetime(2026, 1, 5, 10, 0, second, tzinfo=UTC),
            channel_id="webchat",
            conversation=ConversationAccount(id="c1"),
            from_property=sender,
            recipient=recipient,
            **fields,
        ).serialize()
        for second, (sender, recipient, fields) in enumerate(steps)
    ]
    save("bot.transcript", json.dumps(activities, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for maker in (openinference, mlflow, inspect, bot_framework):
            if maker.__name__ in sys.argv[1:] or not sys.argv[1:]:
                maker()
