"""Finding, starting and talking to the engine's process."""
