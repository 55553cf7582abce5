"""The commands that must behave the same directly and through a server, as one session.

A line has the expected exit status and the arguments. `NAME=` keeps what the command prints, for
`{NAME}` in later lines. The workers run between lines, and with `&` also during the command.
"""

FILES = {
    "job.yaml": "{name: one, image: img1, command: python train.py}",
    "keyed.yaml": "{key: k1, image: img1, command: python train.py}",
    "conflict.yaml": "{key: k1, image: img1, command: python other.py}",
    "saved.yaml": "{image: img1, command: python train.py, hold: true}",
    "huge.yaml": "{image: img1, command: python train.py, resources: {card: A100, cards: 64}}",
    "typo.yaml": "{image: img1, comand: python train.py}",
    "sweep.yaml": "{image: img1, command: python train.py, sweep: {grid: {seed: [1, 2]}}}",
    "steps.yaml": "{image: img1, command: python train.py, steps: {a: {}, b: {after: a}}}",
    "users.yaml": "users: [{name: dora, role: viewer}]",
    "old.csv": "id,user,platform,state,created_at\n1,alice,east,SUCCEEDED,2024-03-05 14:30\n",
    "bad.csv": "id,user,platform,state,created_at\n1,alice,east,RUNNING,2024-03-05 14:30\n",
}

SESSION = """
0 platforms list
0 platforms list --json
0 health
1 health pcm.platform.est
0 specs list
0 specs list --card a100 --user bob --json
2 specs list --memory lots
0 specs queues
0 specs add east custom-1 --kind train --cpu 4 --memory 8Gi --price 1.50 --reason 'by hand'
1 specs add nowhere custom-1 --kind train --cpu 4 --memory 8Gi
0 specs price 1 2.25 --json
2 specs price 1 cheap
1 specs price 9999 1
0 specs unshelve 2 --reason broken
0 specs shelve 2 --price 3
0 specs history 1
0 orgs add vision/视觉 --member ann --member bob
1 orgs add vision/视觉
0 orgs members vision/视觉 --remove bob --add 'c d'
0 users add bob --role viewer
1 users add Bob --role user
2 users add eve --role king
0 users set bob --role user --manages vision/视觉 --json
0 orgs managers vision/视觉 --remove bob
0 tokens create bob --expires 1d --description laptop
1 tokens create nobody
0 tokens list --user bob
1 tokens revoke tok-unknown
2 secrets set API_KEY hunter22
0 secrets list --json
1 secrets remove API_KEY
0 users disable bob
0 users enable bob
0 users list
0 orgs list
0 scenes add small --spec 2 --org vision/视觉
1 scenes add other --spec 2 --org nobody
0 scenes edit small --public --json
0 scenes list
0 scenes history
0 scenes remove small
1 scenes remove small
0 orgs remove vision/视觉
0 orgs history
0 data add dataset team/imagenet --on east=ds-1:V1
2 data add dataset imagenet --on east
0 data list --json
0 data remove dataset team/imagenet
0 quota set --user bob --jobs 5 --budget 100.50
0 quota set --each user --cards 64 --platform east --json
2 quota set --user bob --org vision --jobs 1
2 quota set --user bob --jobs many
0 quota list
0 export
0 apply users.yaml --dry-run
0 apply users.yaml --json
2 apply job.yaml
0 schedules add nightly sweep.yaml --cron '0 2 29 2 *' --timezone Asia/Shanghai
1 schedules add nightly job.yaml --cron '0 2 29 2 *'
2 schedules add other job.yaml --cron '0 25 * * *'
0 schedules pause nightly --json
0 schedules resume nightly
0 schedules list
0 schedules remove nightly
1 schedules pause nightly
0 plan job.yaml
0 plan job.yaml --json
1 plan huge.yaml
0 JOB= submit job.yaml
0 KEYED= submit keyed.yaml
0 submit keyed.yaml --json
1 submit conflict.yaml
1 submit huge.yaml --json
2 submit typo.yaml --json
2 submit missing.yaml
2 submit sweep.yaml
0 SAVED= submit saved.yaml
0 status {JOB}
0 status one
0 stop --name one --dry-run
0 status {JOB} --json
1 status job-unknown --json
0 why {SAVED}
0 why {JOB} --json
0 list
0 list --user ann --json
0 list --state saved --limit 1
2 list --state asleep
0 quota show
0 quota show --user bob --json
0 quota remove --user bob --only jobs
1 quota remove --user nobody
0 top
0 top --json
0 metrics
0 metrics --json
0 wait {JOB} --until ready --timeout 1s
3 wait {JOB} --timeout 10ms
1 open {JOB}
1 outputs {JOB}
1 outputs {JOB} --json
1 outputs {JOB} --replica 1
1 download {JOB} --to results
2 download {JOB} --timeout soon
1 restart {JOB}
0 platforms cordon east --reason maintenance --for 2h
1 platforms cordon nowhere
0 release {SAVED}
1 release {JOB}
0 prioritize {SAVED} --reason deadline
0 prioritize {SAVED} --undo --reason 'no deadline' --json
0 SWEEP= sweep submit sweep.yaml
2 sweep submit job.yaml
0 sweep status {SWEEP}
0 status {SWEEP} --json
0 sweep resume {SWEEP}
0 stop {SWEEP} {SAVED}
0 sweep retry {SWEEP}
0 sweep export {SWEEP}
1 sweep best {SWEEP} --max accuracy --timeout 0s
2 sweep best {SWEEP}
1 sweep status sweep-unknown
0 plan steps.yaml --platform east
2 submit steps.yaml --param lr
2 sweep submit steps.yaml
0 PIPELINE= submit steps.yaml --name staged --param lr=1e-3 --env A=b
0 pipeline status staged
0 status {PIPELINE} --json
0 stop {PIPELINE}
0 pipeline retry {PIPELINE}
0 stop {PIPELINE}
0 pipeline list --name staged
1 pipeline status pipeline-unknown
0 platforms uncordon east
0 stop {JOB} --json
0 abandon {KEYED} --reason 'the site is gone'
1 wait {JOB} {KEYED} --timeout 1s
0 events {JOB}
0 events {JOB} --follow
0 events {KEYED} --json --limit 2
0 events {SAVED} --after 0
0 usage --by job
0 usage --csv
2 usage --month soon
0 ledger correct {KEYED} --amount 1.25 --reason refund
0 ledger list {KEYED}
0 ledger list --csv
0 import old.csv --timezone UTC
2 import bad.csv --timezone UTC
1 specs backfill --offline
0 webhooks list
0 webhooks deliveries --json
0 webhooks resend --failed
1 webhooks forget nobody
0 audit quota
0 audit job --json
0 db recovery
1 db skip east
0 & logs {JOB}
0 & logs {JOB} --follow --json
0 & logs {SWEEP}
0 & specs sync east
1 specs sync nowhere
0 & platforms images east
0 & platforms datasets east --json
0 & platforms algorithms east
0 & platforms show east
1 platforms show nowhere
1 run huge.yaml
1 & run keyed.yaml
0 restart {JOB}
0 platforms drain east --reason closing
0 db restored
"""

LOCAL = {
    "up": "starts workers on this host",
    "serve": "is the server",
    "demo": "has an installation of its own",
    "init": "writes a file",
    "completion": "reads only the tree of commands",
    "simulate": "reads only its trace",
    "logout": "removes a file",
    "db upgrade": "needs the database itself",
}
"""The commands that do not use the chosen server."""

DIFFERENT = {
    "doctor": "checks what the caller can reach",
    "login": "has no direct form",
    "whoami": "names the server or the database",
}
"""The commands whose output is meant to differ. They have tests of their own."""
