"""One module per node kind, or per family of kinds, with its options model and its run function."""
