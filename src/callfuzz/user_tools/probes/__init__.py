"""The calls that a survey sends: one fixed pass, and then drawn ones."""
