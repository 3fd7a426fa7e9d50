"""Opening a workspace from Python. The commands start here too."""
