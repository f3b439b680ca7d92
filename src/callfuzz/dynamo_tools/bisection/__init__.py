"""When a fault came or went: bisection over Dynamo's releases, or over a checkout's commits."""
