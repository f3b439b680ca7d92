"""The first public home of `assert_parses`, kept for the programs that import it from here."""

from callfuzz.testing import assert_parses

__all__ = ["assert_parses"]
