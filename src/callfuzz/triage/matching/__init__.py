"""Patterns at work: whether a failure fits one, and how one is measured on an engine."""
