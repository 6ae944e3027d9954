"""The logic of each call, written once for the sync and the async client."""
