"""Findings and runs, put into words for a terminal, a page or another program."""
