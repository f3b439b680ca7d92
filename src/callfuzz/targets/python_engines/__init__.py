"""What the engines share that run in a Python environment of their own.

An adapter runs in that environment, so it and what it imports here use no other part of callfuzz.
"""
