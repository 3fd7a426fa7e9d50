"""A workspace with a small invented ERP, and a tour of the five load pairs on it."""
