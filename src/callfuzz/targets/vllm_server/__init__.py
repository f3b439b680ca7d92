"""vLLM's Rust frontend, `vllm-rs`, whose parsers are not those of its Python server."""
