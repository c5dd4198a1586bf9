"""The kinds of answer that a question can have, a file each."""
