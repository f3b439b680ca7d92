"""The saved cases, and their file format."""
