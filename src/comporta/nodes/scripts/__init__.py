"""The nodes that run a user's code: a child process, and values that cross to it and back."""
