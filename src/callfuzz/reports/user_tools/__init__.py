"""What a terminal shows of a survey. Names and values only ever go in as escaped text."""
