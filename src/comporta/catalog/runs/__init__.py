"""Run records, and what is worked out from them."""
