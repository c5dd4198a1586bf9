# `model: $default` in a workspace that has no judges/models/default.yaml of its own.
# Certificates rest on this name, so it never changes. `voirdire init` writes a current one.
model: gpt-4.1-mini
