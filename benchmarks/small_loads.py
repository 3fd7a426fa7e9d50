"""Makes 1,000 small loads in this one process, and prints the seconds of each. Usage: small_loads.py URL WORKSPACE"""

import sys
import time

import psycopg

import comporta

with psycopg.connect(sys.argv[1], autocommit=True) as source, comporta.open_workspace(sys.argv[2]) as workspace:
    for load in range(1000):
        # Ten new rows and one changed.
        source.execute("INSERT INTO small SELECT %s * 10 + n, 0, %s FROM generate_series(0, 9) n", [load, load])
        source.execute("UPDATE small SET v = v + 1, tick = %s WHERE id = %s", [load, load * 10 - 1])
        start = time.perf_counter()
        workspace.run("flow:1")
        print(time.perf_counter() - start)
