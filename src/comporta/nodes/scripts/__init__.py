"""What the nodes that run a user's code share: a child process, and values that cross to it and back."""
