"""Reads tool lists and call logs, in whichever shape an API or a server writes them."""
