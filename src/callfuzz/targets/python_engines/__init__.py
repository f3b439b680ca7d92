"""Other engines than Dynamo, each in an environment of its own."""
