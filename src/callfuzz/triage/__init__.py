"""From a wrong result to a named, shrunk finding. docs/architecture.md gives the reasoning."""
