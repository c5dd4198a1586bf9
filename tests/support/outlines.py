"""A conversation on one line, to compare with what is expected."""

from voirdire.conversations.logs import read


def outline(conversation):
    def steps(message):
        speaker = "error" if message.is_error else message.role
        said = [f"{speaker} {message.shown}".strip()] if message.shown or not message.tool_calls else []
        return said + [f"calls {call.name}" for call in message.tool_calls]

    return " > ".join(step for message in conversation.messages for step in steps(message))


def reading(*sources, **options):
    """The outlines of the conversations, and the summary."""
    logs = read(*sources, **options)
    return " | ".join(map(outline, logs)), logs.summary
