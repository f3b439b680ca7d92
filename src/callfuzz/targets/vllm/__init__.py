"""vLLM: its Python parsers and its structural tags."""
