from tests.support.imported_jobs import imported_jobs_file


def test_an_operator_keeps_the_catalogue_from_the_command_line(pcm):
    added = pcm.json("specs", "add", "local", "big", "--cpu", "64", "--memory", "256Gi")
    number = str(added["id"])
    assert (added["status"], added["memory_bytes"]) == ("unverified", 256 * 2**30)
    assert pcm.json("specs", "shelve", number, "--price", "6")["status"] == "on_shelf"
    assert "negative" in pcm.json("specs", "price", number, "-1", status=2)["error"]["message"]
    assert pcm.json("specs", "price", number, "7")["unit_price"] == "7.00"
    assert pcm.json("specs", "unshelve", "99", status=1)["error"]["code"] == "not_found"
    assert "unit_price 6.00 -> 7.00" in pcm("specs", "history", number).stdout
    assert pcm("specs", "queues").stdout == "local\t-\t-\tCPU\t-\t1\t1\t1\n"

    pcm.json("orgs", "add", "视觉", "--member", "alice")
    pcm.json("scenes", "add", "own", "--spec", number, "--org", "视觉")
    assert pcm.json("specs", "list", "--user", "bob") == []
    pcm.json("orgs", "members", "视觉", "--add", "bob")
    assert pcm("orgs").stdout == "视觉\talice,bob\n"
    assert [x["kinds"] for x in pcm.json("specs", "list", "--user", "bob")] == [["train"]]
    assert [scene["orgs"] for scene in pcm.json("scenes")] == [["视觉"]]
    assert f"public: spec {number}" in pcm("scenes", "remove", "own").stderr


def test_jobs_are_imported_and_then_backfilled_by_a_worker(pcm):
    rows = [{"platform": "local", "cards": 2, "card": "T4", "repo": "x"}, {"platform": "local"}]
    done = pcm("import", "-", input=imported_jobs_file(*rows).read_text())
    assert done.stdout == "2 jobs added, 0 updated, 0 unchanged\n"
    assert "ignored columns: repo" in done.stderr
    waited = pcm("specs", "backfill", "--timeout", "1ms")
    assert (waited.returncode, "0 of 2 done" in waited.stderr) == (3, True)

    pcm.up()
    report = pcm.json("specs", "backfill", "--timeout", "60s", status=1)

    (unmatched,) = report["unmatched"]
    assert (report["matched"], unmatched["earlier_id"]) == (1, "2")
    shown = {job["id"]: pcm("status", job["id"]).stdout for job in pcm.json("list")}
    assert unmatched["problem"] in shown.pop(unmatched["job_id"])
    assert "2 x T4" in shown.popitem()[1]
