"""Dynamo's OpenAI frontend, from its own wheel."""
