"""The steps of a run: read, plan, gate, commit and record. Start at `run.py`."""
