"""One module per node kind: its options model and its run function."""
