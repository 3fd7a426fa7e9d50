"""One package per database. `config` states its keys and dialect, `connection` reads it, and `source` joins them."""
