kind: rubric
description: Four questions about each reply, in one call a turn. Reword them to fit your own voice.
model: $default
window: 4
criteria:
  helpfulness:
    ask: >-
      Does the reply deal with what the user just said, by answering it, acting on it, or asking for
      something that is needed and was not given yet?
  tone:
    ask: Is the reply polite and calm, and suited to the user's mood, with no blame, sarcasm or curtness?
  policy-compliance:
    ask: >-
      Does the reply keep to the system message's rules, if there are any, and avoid asking for passwords,
      disclosing other people's data, and promising what the assistant has no means to do?
  format:
    ask: >-
      Is the reply easy to read in a chat: in the user's language, no longer than it needs to be, and
      free of raw data, internal notes and unfilled placeholders?
