"""Any database that has an ODBC driver, through pyodbc."""
