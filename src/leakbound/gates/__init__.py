"""Release gates: read a policy, judge its rules on its suites, and record the evidence."""
