kind: diagnosis
description: Asks a model what the intent-drift detector looks for by rule.
detects: intent-drift
model: $default
