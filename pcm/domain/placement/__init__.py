"""The rules that decide which job goes next and to which platform, and that explain why.

Start with `scheduler.py`, which gives jobs their turns in the order of `fairness.py`. For each job,
`candidates.py` finds where it could ever run, and `decisions.py` whether it can now. If it cannot,
`reserving.py` may keep room for it.

| Class | Is |
|---|---|
| `Bottleneck` | The name of anything that a job can wait for, such as `east`'s `max_cards` |
| `Pool` | A bottleneck that attempts take from and give back to, with its size and what is free |
| `Obstacle` | A bottleneck that blocks one job now, with the reason to show |
| `Need` | How much of a bottleneck a blocked lane waits for. It is stored with the lane |
| `Claim` | How much of a pool a `Reservation` keeps |
"""
