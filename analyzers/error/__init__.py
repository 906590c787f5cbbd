from analyzers.check import Check

CHECKS: tuple[Check, ...] = ()
