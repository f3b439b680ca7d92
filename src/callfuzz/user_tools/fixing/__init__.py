"""Changes to a schema that keep its meaning: making them, trying them, and writing them out."""
