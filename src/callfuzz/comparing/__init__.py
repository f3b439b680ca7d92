"""`run --against`: the same cases on the code under test, the head, and on a base."""
