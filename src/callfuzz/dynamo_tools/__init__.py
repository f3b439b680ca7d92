"""What only Dynamo's crates allow: coverage guidance, line coverage and bisection."""
