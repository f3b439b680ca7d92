"""A survey: whether a user's own tools survive each family and target."""
