"""The catalog's tables as they are today.

A change here needs a migration, and a new `REVISION` in database.py. So does any change to what rows hold (run records,
queued requests, firings' steps, resources' bodies, sealed secrets) that an older release would misread: the revision is
the one version of them all.
"""
