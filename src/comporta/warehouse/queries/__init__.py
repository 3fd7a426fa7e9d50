"""Users' SQL over tables: in this process for a command, and in a pool of worker processes on a server."""
