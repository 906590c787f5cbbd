from analyzers.loop.loop import loop
from analyzers.loop.step_cap import step_cap

CHECKS = (loop, step_cap)
