"""A fuzz run: its plan, its work units, who runs them, and what it keeps on disk."""
