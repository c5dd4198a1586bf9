kind: diagnosis
description: Asks a model what the context-loss detector looks for by rule.
detects: context-loss
model: $default
