from analyzers.error.config_error import config_error
from analyzers.error.failed_run import failed_run
from analyzers.error.guessed_input import guessed_input
from analyzers.error.ignored_error import ignored_error
from analyzers.error.missing_tool import missing_tool

CHECKS = (ignored_error, failed_run, config_error, guessed_input, missing_tool)
