"""Code that runs in an engine's interpreter, where callfuzz is not installed.

These modules import each other relatively, and nothing else of callfuzz.
"""
