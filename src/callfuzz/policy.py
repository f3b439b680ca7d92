"""What an engine documents that it does to prose. No policy excuses a changed call or argument."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Policy:
    # Whitespace may be lost at the edges of each stretch of content, or of the reasoning.
    trims_content: bool = False
    trims_reasoning: bool = False
    # Content after the first block of calls may be lost.
    drops_epilogue: bool = False
    # Content that ends in the start of a marker may lose that.
    drops_partial_marker: bool = False
    # Reasoning is not told from content, so neither can be judged.
    lacks_reasoning: bool = False
    # Under the choice `none` the server runs no such parser, and what then becomes of a format's
    # framing around prose is the server's business.
    idle_under_none: bool = False


EXACT = Policy()
# For a parser that documents nothing: lost words count, and lost outer whitespace does not.
LENIENT = Policy(trims_content=True, trims_reasoning=True, drops_epilogue=True)
