"""The catalog's tables as they are today. A change here needs a migration, and a new `REVISION` in database.py."""
