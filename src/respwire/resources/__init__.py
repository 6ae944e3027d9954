"""The methods that callers see. Each is a typed, one-line door to logic that sync and async share."""
