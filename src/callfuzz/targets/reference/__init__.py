"""callfuzz's own V4.1 grammar, as a target like any other."""
