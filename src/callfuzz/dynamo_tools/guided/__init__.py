"""`--fuzzer atheris`: libFuzzer picks what to mutate by its coverage of Dynamo's crates."""
