"""Evaluate sharded inputs by counting each pair of shards in the worker that reads it."""
