"""Finds the family in which a model writes its calls, from its name or its chat template."""
