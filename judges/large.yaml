kind: llm
question: resolved
description: An example of a stronger judge, to try where the cheap one is not certified.
model: $large  # see judges/models/large.yaml
