"""Firebird, through firebird-driver."""
