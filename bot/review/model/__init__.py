"""The optional model: the call, and which runs it is spent on. docs/model.md describes it."""
