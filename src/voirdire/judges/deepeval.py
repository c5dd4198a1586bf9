"""A DeepEval metric, as it is."""

import copy
import inspect
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from voirdire.conversations.model import Conversation
from voirdire.judges.base import Judge, Origin
from voirdire.judges.outside import OutsideDefinition, OutsideJudge, import_tool
from voirdire.judges.scores import NEEDS_THRESHOLD, scored
from voirdire.verdicts import Verdict

_NO_SETTINGS = {"score", "reason", "success", "error", "evaluation_cost", "async_mode", "verbose_mode"}


class DeepEvalDefinition(OutsideDefinition):
    metric: str
    """`module:name` of a metric, of its class, or of a function that makes one."""

    def build(self, origin: Origin) -> Judge:
        import_tool("deepeval", telemetry_off="DEEPEVAL_TELEMETRY_OPT_OUT")
        from deepeval.metrics import BaseConversationalMetric, BaseMetric

        metric = self.make(self.metric, (BaseMetric, BaseConversationalMetric), origin)
        judge = DeepEvalJudge(self, origin, metric)
        judge.level = "turn" if isinstance(metric, BaseMetric) else "conversation"
        return self.with_threshold(judge, origin)


class DeepEvalJudge(OutsideJudge):
    def __init__(self, definition: DeepEvalDefinition, origin: Origin, metric: Any) -> None:
        settings = {name: _setting(value) for name, value in vars(metric).items() if name not in _NO_SETTINGS}
        super().__init__(definition, origin, definition.metric, [type(metric), settings])
        self._metric = metric
        self._has_threshold = definition.threshold is not None

    def verdicts(self, conversation: Conversation, fields: dict[str, Any]) -> list[Verdict]:
        from deepeval.test_case import ConversationalTestCase, LLMTestCase, Turn

        turns, verdicts = [], []
        for number, asked, reply, tools in _exchanges(conversation):
            if asked is not None:
                turns.append(Turn(role="user", content=asked))
            if reply is not None:
                turns.append(Turn(role="assistant", content=reply, tools_called=tools or None))
            if self.level == "turn" and asked is not None and reply is not None:
                case = LLMTestCase(input=asked, actual_output=reply, tools_called=tools, **fields)
                verdicts.append(self._measure(case, number))
        if self.level == "turn":
            return verdicts
        return [self._measure(ConversationalTestCase(turns=turns, **fields), None)]

    def _measure(self, case: Any, turn: int | None) -> Verdict:
        metric = copy.copy(self._metric)  # A metric keeps its result on itself.
        metric.async_mode = False
        takes_indicator = "_show_indicator" in inspect.signature(metric.measure).parameters
        metric.measure(case, **({"_show_indicator": False} if takes_indicator else {}))
        if metric.error or metric.score is None:  # DeepEval would count this as a fail.
            return Verdict("error", str(metric.error or "the metric gave no score"))
        verdict = scored(metric.score, str(metric.reason or ""), turn=turn)
        if verdict.outcome == "error" or self._has_threshold:
            return verdict
        if (passes := metric.is_successful()) is None:
            return Verdict("error", NEEDS_THRESHOLD)
        return replace(verdict, outcome="pass" if passes else "fail")


def _setting(value: Any) -> object:
    """Of a model, only what shapes its replies: it also holds a client and prices."""
    if not hasattr(value, "get_model_name"):
        return value
    shaping = {name: getattr(value, name, None) for name in ("temperature", "generation_kwargs")}
    return [type(value), value.get_model_name(), shaping]


def _exchanges(conversation: Conversation) -> Iterator[tuple[int, str | None, str | None, list[Any]]]:
    """Each turn's number, user message, reply and tool calls. Turn 0 is the agent's greeting."""
    from deepeval.test_case import ToolCall

    numbered = list(zip(conversation.turn_numbers(), conversation.messages, strict=True))
    if greeting := [message.shown for turn, message in numbered if turn == 0 and message.role == "assistant"]:
        yield 0, None, "\n".join(greeting), []
    tools: dict[int, list[Any]] = {}
    for use in conversation.tool_uses():
        given = use.call.arguments
        arguments = given if given is None or isinstance(given, dict) else {"input": given}
        called = ToolCall(
            name=use.call.name, input_parameters=arguments, output=use.result and use.result.shown
        )
        tools.setdefault(use.turn, []).append(called)
    for turn in conversation.turns():
        reply = "\n".join(m.shown for m in turn.messages if m.role == "assistant" and m.shown)
        yield (
            turn.number,
            turn.messages[0].shown,
            reply if turn.has_reply else None,
            tools.get(turn.number, []),
        )
