kind: llm
question: resolved
description: An example of a cheap judge. It scores nothing until it is certified on your labels.
model: $default  # judges/models/default.yaml names the model and its server
