"""One module or package per database: connect, literals, types, stream."""
