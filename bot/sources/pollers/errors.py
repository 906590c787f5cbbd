"""Why a source could not be read. A message says how to mend it, and holds no address, key or part of a reply."""


class SourceError(Exception):
    pass


class NotFound(SourceError):
    pass


class Unreadable(SourceError):
    """The source answered, but with too much, or in a form that we do not read."""


class Oversized(Unreadable):
    """One reply is past a limit, which a smaller page may not be."""
