"""llama.cpp's chat parser and GBNF matcher, built from its published source."""
