"""Improve an LLM judge's prompt from its mistakes on dev."""
