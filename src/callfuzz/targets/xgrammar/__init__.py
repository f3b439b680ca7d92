"""Real XGrammar, in a worker of its own: it can hang or abort like any engine."""
