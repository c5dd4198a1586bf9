# The model of every judge that says `model: $default`.
model: gpt-4.1-mini
