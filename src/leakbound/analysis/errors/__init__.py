"""The `errors` analysis: list a detector's misses and false alarms, and look for their causes."""
