"""Real OpenAI frontends over HTTP, with a scripted model in place of the GPU."""
