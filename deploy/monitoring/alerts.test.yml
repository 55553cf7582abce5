# Run these with: promtool test rules alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: an exporter that is down or gone, but not one missed scrape
    interval: 1m
    input_series:
      - series: 'up{job="pcm"}'
        values: 1 0 1 0x3 1 stale
    alert_rule_test:
      - {alertname: PcmExporterDown, eval_time: 2m, exp_alerts: []}
      - alertname: PcmExporterDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: pcm}
            exp_annotations:
              summary: PCM's exporter is not being scraped, so no other alert can fire.
      - {alertname: PcmExporterDown, eval_time: 7m, exp_alerts: []}
      - alertname: PcmExporterDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, job: pcm}
            exp_annotations:
              summary: PCM's exporter is not being scraped, so no other alert can fire.

  - name: a database that stays away, but not a restart
    interval: 1m
    input_series:
      - series: 'pcm_database_up'
        values: 1 0 1 0x3
    alert_rule_test:
      - {alertname: PcmDatabaseDown, eval_time: 1m, exp_alerts: []}
      - alertname: PcmDatabaseDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: PCM cannot read its database. Jobs keep running, but PCM cannot follow or stop them.

  - name: a silent control queue, but not an idle platform
    interval: 1m
    input_series:
      - series: 'pcm_queue_last_work_timestamp_seconds{queue="pcm.control"}'
        values: 0+60x5 300x5
      - series: 'pcm_queue_last_work_timestamp_seconds{queue="pcm.platform.east"}'
        values: 0x10
    alert_rule_test:
      - {alertname: PcmNotTicking, eval_time: 6m, exp_alerts: []}
      - alertname: PcmNotTicking
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, queue: pcm.control}
            exp_annotations:
              summary: Beat, the broker or the control worker is down, so time limits are not enforced.

  - name: a worker that is gone, but not one that restarts
    interval: 1m
    input_series:
      - series: 'pcm_platform_served{platform="east"}'
        values: 0x5
      - series: 'pcm_platform_served{platform="west"}'
        values: 1 1 1 0 1
    alert_rule_test:
      - alertname: PcmPlatformUnserved
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, platform: east}
            exp_annotations:
              summary: No worker serves east.

  - name: a rejected login
    interval: 1m
    input_series:
      - series: 'pcm_platform_health{platform="east", health="credentials_rejected"}'
        values: 1x5
      - series: 'pcm_platform_health{platform="west", health="credentials_rejected"}'
        values: 0x5
      - series: 'pcm_platform_health{platform="west", health="ok"}'
        values: 1x5
    alert_rule_test:
      - alertname: PcmCredentialsRejected
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, platform: east, health: credentials_rejected}
            exp_annotations:
              summary: PCM cannot log in to east.

  - name: a long hold, although its cause changes
    interval: 1m
    input_series:
      - series: 'pcm_platform_health{platform="east", health="unreachable"}'
        values: 1x5 0x10
      - series: 'pcm_platform_health{platform="east", health="throttled"}'
        values: 0x5 1x10
      - series: 'pcm_platform_health{platform="west", health="ok"}'
        values: 1x15
    alert_rule_test:
      - {alertname: PcmPlatformHeld, eval_time: 9m, exp_alerts: []}
      - alertname: PcmPlatformHeld
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, platform: east}
            exp_annotations:
              summary: The platform east is on hold, because it is unreachable or is throttling PCM.

  - name: a stale status, unless the platform is held
    interval: 1m
    input_series:
      - series: 'pcm_status_age_seconds{platform="east"}'
        values: 0+60x20
      - series: 'pcm_platform_served{platform="east"}'
        values: 1x20
      - series: 'pcm_platform_health{platform="east", health="ok"}'
        values: 1x20
      - series: 'pcm_status_age_seconds{platform="west"}'
        values: 0+60x20
      - series: 'pcm_platform_served{platform="west"}'
        values: 1x20
      - series: 'pcm_platform_health{platform="west", health="ok"}'
        values: 0x20
    alert_rule_test:
      - {alertname: PcmStatusStale, eval_time: 14m, exp_alerts: []}
      - alertname: PcmStatusStale
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, platform: east}
            exp_annotations:
              summary: A job on east has had no status report for over 10 minutes.

  - name: calls that fail, but not the refusals of a full platform
    interval: 1m
    input_series:
      - series: 'pcm_calls_total{platform="east", operation="create", outcome="unknown"}'
        values: 0+3x20
      - series: 'pcm_calls_total{platform="east", operation="statuses", outcome="ok"}'
        values: 0+7x20
      - series: 'pcm_platform_health{platform="east", health="ok"}'
        values: 1x20
      - series: 'pcm_calls_total{platform="west", operation="create", outcome="no_capacity"}'
        values: 0+3x20
      - series: 'pcm_calls_total{platform="west", operation="statuses", outcome="ok"}'
        values: 0+7x20
      - series: 'pcm_platform_health{platform="west", health="ok"}'
        values: 1x20
    alert_rule_test:
      - alertname: PcmCallsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, platform: east}
            exp_annotations:
              summary: Over 20% of the calls to east are failing.

  - name: a failing sync, unless the platform is held
    interval: 1m
    input_series:
      - series: 'pcm_platform_sync_failed{platform="east"}'
        values: 1x40
      - series: 'pcm_platform_health{platform="east", health="ok"}'
        values: 1x40
      - series: 'pcm_platform_sync_failed{platform="west"}'
        values: 1x40
      - series: 'pcm_platform_health{platform="west", health="ok"}'
        values: 0x40
    alert_rule_test:
      - alertname: PcmSyncFailing
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, platform: east}
            exp_annotations:
              summary: The specs of east cannot be synced.

  - name: a stray that stays, but not one that is swept
    interval: 1m
    input_series:
      - series: 'pcm_strays{platform="east"}'
        values: 1x20
      - series: 'pcm_strays{platform="west"}'
        values: 1x3 0x17
    alert_rule_test:
      - alertname: PcmStrays
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, platform: east}
            exp_annotations:
              summary: Remote jobs that no attempt accounts for are running on east.

  - name: mostly failures, but not a small share or a single one
    interval: 1m
    input_series:
      - series: 'pcm_jobs_ended_total{platform="east", state="failed"}'
        values: 0+1x30
      - series: 'pcm_jobs_ended_total{platform="east", state="succeeded"}'
        values: 0x30
      - series: 'pcm_jobs_ended_total{platform="west", state="failed"}'
        values: 0+1x30
      - series: 'pcm_jobs_ended_total{platform="west", state="succeeded"}'
        values: 0+9x30
      - series: 'pcm_jobs_ended_total{platform="north", state="failed"}'
        values: 0 1x29
      - series: 'pcm_jobs_ended_total{platform="north", state="succeeded"}'
        values: 0x30
    alert_rule_test:
      - alertname: PcmJobsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, platform: east}
            exp_annotations:
              summary: More jobs are failing than succeeding on east.

  - name: a wait that will not end by itself
    interval: 1m
    input_series:
      - series: 'pcm_waiting_jobs{reason="spec_not_shelved"}'
        values: 2x40
      - series: 'pcm_waiting_jobs{reason="quota"}'
        values: 50x40
    alert_rule_test:
      - alertname: PcmJobsNeedOperator
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, reason: spec_not_shelved}
            exp_annotations:
              summary: Jobs are waiting for an operator to act (spec_not_shelved).

  - name: a job that is queued for hours
    interval: 1m
    input_series:
      - series: 'pcm_oldest_queued_job_age_seconds'
        values: 21000+60x40
    alert_rule_test:
      - {alertname: PcmQueueSlow, eval_time: 20m, exp_alerts: []}
      - alertname: PcmQueueSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: A job that was accepted over 6 hours ago is still queued.

  - name: a budget near its end, but not a full quota of jobs or a budget of nothing
    interval: 1m
    input_series:
      - series: 'pcm_quota_used{scope="user", subject="alice", measure="budget"}'
        values: 95x20
      - series: 'pcm_quota_limit{scope="user", subject="alice", measure="budget"}'
        values: 100x20
      - series: 'pcm_quota_used{scope="user", subject="alice", measure="jobs"}'
        values: 2x20
      - series: 'pcm_quota_limit{scope="user", subject="alice", measure="jobs"}'
        values: 2x20
      - series: 'pcm_quota_used{scope="user", subject="bob", measure="budget"}'
        values: 5x20
      - series: 'pcm_quota_limit{scope="user", subject="bob", measure="budget"}'
        values: 0x20
    alert_rule_test:
      - alertname: PcmBudgetNearlySpent
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: info, scope: user, subject: alice, measure: budget}
            exp_annotations:
              summary: The user alice has spent or reserved over 90% of a monthly budget.
