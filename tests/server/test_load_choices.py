"""The verdicts on load pairs, and the simulator."""


def test_the_simulator_shows_what_each_pair_does(served):
    def faults(load_type, mode, **switches):
        reply = served.server.api.get("load-simulation", params={"loadType": load_type, "mode": mode, **switches})
        after, found = reply.raise_for_status().json()["after"], {}
        for row in after or ():
            if row["fault"]:
                found.setdefault(row["fault"], []).append(row["id"])
        return after and found

    # 1 and 2 changed, 3 and 4 were deleted, 6 and 7 are new. 1, 3 and 7 are outside the window; 7 is behind the cursor.
    # 5 stands at the cursor, so it is read again.
    assert faults("Total", "replace_all") == {}
    assert faults("Total", "replace_window") is faults("Incremental", "replace_window") is None
    assert faults("Total", "upsert", unique=True) == {"extra": [3, 4]}
    assert faults("Total", "append") == {"duplicate": [1, 2, 5], "extra": [3, 4]}
    assert faults("Temporal", "replace_all") == {"missing": [1, 7]}
    assert faults("Temporal", "replace_window") == {"outdated": [1], "extra": [3], "missing": [7]}
    assert faults("Temporal", "upsert", unique=True, sweep=True) == {"outdated": [1], "extra": [3, 4], "missing": [7]}
    assert faults("Temporal", "append") == {"outdated": [1], "duplicate": [2, 5], "extra": [3, 4], "missing": [7]}
    assert faults("Incremental", "replace_all") == {"missing": [7]}
    assert faults("Incremental", "upsert", unique=True) == {"extra": [3, 4], "missing": [7]}
    assert faults("Incremental", "upsert", unique=True, sweep=True) == {"missing": [7]}
    doubled = {"duplicate": [1, 2], "extra": [3, 4], "missing": [7]}
    assert faults("Incremental", "append") == doubled
    # With no key, an upsert has nothing to match the tie by.
    assert faults("Incremental", "upsert") == doubled | {"duplicate": [1, 2, 5]}


def test_choices_follow_the_key_and_the_rows_already_loaded(served):
    api = served.server.api

    def choices(**more):
        found = api.get("flows/1/load-choices", params={"tableId": 1, **more}).raise_for_status().json()
        allowed = {(pair["loadType"], pair["mode"]): pair["default"] for pair in found["pairs"] if not pair["refusal"]}
        return allowed, found["sweepable"]

    served.ready("SELECT 1 AS id")
    always = {("Total", "replace_all"): True, ("Temporal", "replace_window"): True}
    assert choices() == (always | {("Incremental", "append"): True}, [])
    keyed = always | {("Temporal", "upsert"): False, ("Incremental", "upsert"): True}
    assert choices(rekeyed=1) == (keyed, ["Incremental"])
    assert api.get("flows/1/undoable").status_code == 409

    record = served.run(None, "--var", "TOKEN=not-to-be-kept")
    assert choices() == (always, [])
    assert api.get("flows/1/undoable").json() == {"jobId": record["jobId"]}
    assert record["variables"] == ["TOKEN"]
    assert "not-to-be-kept" not in api.get("runs/1").text


def test_a_record_tells_the_brake_from_other_refusals(served):
    served.erp("CREATE TABLE orders AS SELECT n AS id FROM generate_series(1, 300) n")
    sweep = {"sql": "SELECT id FROM orders", "credentialId": 1}
    served.ready("SELECT id FROM orders WHERE id > {LastDataPoint}", "Incremental", "ID", ["ID"], key_sweep=sweep)
    assert not served.run()["braked"]
    served.erp("DELETE FROM orders WHERE id > 10")
    assert served.run("KeySweep")["braked"]
    assert served.run("KeySweep", "--dry-run")["braked"]
    served.erp("DELETE FROM orders")
    assert not served.run("KeySweep")["braked"]
    served.erp("DROP TABLE orders")
    failed = served.run(None, "--var", "A=1", code=9)
    assert (failed["braked"], failed["variables"]) == (False, ["A"])
