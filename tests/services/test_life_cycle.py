def test_a_job_runs_once_and_each_change_is_an_event(sql_rig, east):
    job_id, remote_id = sql_rig.running()
    east.finish(remote_id)

    job = sql_rig.reach(job_id, "succeeded")

    assert [remote.name for remote in east.jobs()] == [job.attempts[0].remote_name]
    states = [event.state for event in sql_rig.client.events(job_id)]
    assert states == ["queued", "submitting", "pending", "running", "succeeded"]
