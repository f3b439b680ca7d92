"""The response parser of Hugging Face transformers, as `transformers serve` drives it."""
