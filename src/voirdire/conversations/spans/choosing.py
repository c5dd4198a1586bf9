"""Which of a trace's threads talk to the user, and which only about the user."""

from itertools import groupby

from voirdire.conversations.spans.calls import Call, Tree, is_handover
from voirdire.conversations.spans.history import last_index
from voirdire.conversations.spans.model import Span
from voirdire.conversations.spans.threads import Thread, string_threads


def scoped_threads(tree: Tree, hidden: set[str], calls: list[Call], tools: list[Span]) -> list[Thread]:
    """The threads with their scopes. A scope with no call under it is a thread of its own."""
    scopes: dict[str, Call] = {}
    unable = hidden | {tool.id for tool in tools}
    for span in tree.top_down:
        parent = tree.parents.get(span.id)
        may_enclose = span.id not in unable and not span.kind and (span.input or span.events)
        if parent is not None and parent.id in scopes:
            scopes[span.id] = scopes[parent.id]
        elif may_enclose and (scope := Call.of(span)).question:
            scopes[span.id] = scope
    for call in calls:
        call.scope = scopes.get(call.span.id)
    threads = [Thread(_up_to_the_shown_reply(thread.calls)) for thread in string_threads(calls, tools)]
    used = {call.scope for call in calls if call.scope}
    names = {scope.step_name for scope in used}
    taken = {scope.question: scope for scope in used}
    for scope in sorted(dict.fromkeys(scopes.values()), key=lambda scope: not scope.reply):
        is_wanted = scope not in used and (not calls or scope.step_name in names)
        if is_wanted and not _is_same_turn(scope, taken.get(scope.question)):
            scope.scope = taken[scope.question] = scope
            threads.append(Thread([scope]))
    return sorted(threads, key=lambda thread: thread.calls[0].span.start)


def _is_same_turn(scope: Call, other: Call | None) -> bool:
    """Two spans with one question, at one time: the span between them is missing from the export."""
    if other is None:
        return False
    earlier, later = sorted((scope.span, other.span), key=lambda span: span.start)
    is_open_root = any(not span.end and not span.parent for span in (earlier, later))
    return later.start < earlier.end or (is_open_root and earlier.parent != later.parent)


def _up_to_the_shown_reply(calls: list[Call]) -> list[Call]:
    """A guardrail or a title writer may be sent the history, and so seem to continue it."""
    kept = []
    for scope, group in groupby(calls, lambda call: call.scope):
        within = list(group)
        shown = [at for at, call in enumerate(within) if scope and scope.reply and call.reply == scope.reply]
        is_final = shown and not within[shown[-1]].tools_called
        kept += within[: shown[-1] + 1] if is_final else within
    return kept


def users_threads(threads: list[Thread]) -> list[Thread]:
    """Of the threads that follow one another, those that talk to the user and not about the user."""
    if len(threads) < 2:
        return threads
    shortest = min((t.calls[0].question for t in threads if t.calls[0].question), key=len, default="")
    ranks = {thread: _rank(thread, shortest) for thread in threads}
    main = max(threads, key=ranks.__getitem__)
    best = {thread.scope: thread for thread in sorted(threads, key=ranks.__getitem__)}

    def is_another_turn(thread: Thread) -> bool:
        if main.scope and thread.scope:
            is_sibling = thread.scope is not main.scope and thread.scope.step_name == main.scope.step_name
            return is_sibling and best[thread.scope] is thread
        one, other = thread.calls[0], main.calls[0]
        if not one.system and _quotes(one.question, other.question, main.calls[-1].reply):
            return False
        return one.system == other.system and main.scope is thread.scope

    return [t for t in threads if t is main or is_another_turn(t) or hands_over(t)]


def _rank(thread: Thread, shortest_question: str) -> tuple[int, ...]:
    """Evidence that a thread is the assistant, and not a planner, guardrail, title writer or judge."""
    opening, reply = thread.calls[0], thread.calls[-1].reply
    shown = thread.scope.reply if thread.scope else ""
    return (
        bool(shown and reply) and (reply == shown or (len(shown) > 20 and shown in reply)),
        len(thread.calls) > 1,
        bool(reply) and not reply.startswith(("{", "[", "```json")),
        last_index(opening.inputs, "assistant") >= 0,
        bool(thread.scope) or not _quotes(opening.question, shortest_question),
        len(reply),
    )


def _quotes(prompt: str, *texts: str) -> bool:
    return any(text and text in prompt and len(prompt) > len(text) + 15 for text in texts)


def hands_over(thread: Thread) -> bool:
    return any(map(is_handover, thread.calls[-1].tools_called))
