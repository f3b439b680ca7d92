"""Choosing Dynamo's crates, and building the Rust bridge over them."""
