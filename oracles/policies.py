from callfuzz.policy import Policy

__all__ = ["Policy"]
