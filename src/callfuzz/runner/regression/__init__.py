"""Work on saved cases: checking one, replaying a corpus, and filing findings in it."""
