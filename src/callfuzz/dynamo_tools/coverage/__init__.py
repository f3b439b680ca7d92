"""Which lines of Dynamo's parsers a run reaches."""
