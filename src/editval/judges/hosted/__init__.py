"""Judges behind an OpenAI-style chat endpoint."""
