"""The engines under test, each in a supervised process of its own."""
