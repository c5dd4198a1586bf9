kind: diagnosis
description: Asks a model what the circular-exchange detector looks for by rule.
detects: circular-exchange
model: $default
