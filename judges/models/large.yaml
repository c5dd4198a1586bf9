# The model of every judge that says `model: $large`.
model: gpt-4.1
