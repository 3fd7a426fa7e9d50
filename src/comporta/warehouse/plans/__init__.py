"""What each kind of run takes from a table and adds to it."""
