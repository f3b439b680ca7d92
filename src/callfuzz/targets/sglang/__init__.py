"""SGLang: its parsers and its structural tags."""
