"""Informix, through pyodbc and IBM's ODBC driver."""
