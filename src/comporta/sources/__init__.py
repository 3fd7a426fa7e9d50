"""One package per database. Its `source` states its facts and imports no driver; its `connection` reads it."""
