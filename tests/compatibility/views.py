"""Asks a `Client` for everything that it can show without a worker, and compares the answers."""

import json

# These lists are sets, whose order differs from one process to the next.
UNORDERED = ("carries", "collects", "extras", "only_with_workdir", "several")


def calls(client, months):
    """Return the calls that cover the client's data, each as `[method, arguments, keywords]`."""
    jobs = client.list(limit=None)
    whole = """
        accounts audit data events metrics orgs platforms queues quotas recovery scenes snapshot
        schedules spec_history specs tokens users webhooks
    """
    found = [[method, [], {}] for method in whole.split()]
    found += [[method, [], {"limit": None}] for method in ("list", "deliveries")]
    found += [
        ["list", [], {"state": "failed", "user": "bob"}],
        ["list", [], {"platform": "west", "limit": 2}],
        ["list", [], {"label": "team=vision"}],
        ["events", [], {"after": 0, "limit": 5}],
        ["specs", [], {"user": "bob", "kind": "train"}],
    ]
    for month in months:
        found.append(["ledger", [], {"month": month}])
        found += [["usage", [month], {"group_by": by}] for by in ("user", "org", "platform", "job")]
    for job in jobs:
        found += [[method, [job.id], {}] for method in ("get", "why", "ledger")]
        found += [["events", [job.id], {"limit": 1}], ["logs", [job.id], {"timeout": 0}]]
    for user in sorted({job.user for job in jobs}):
        found += [[method, [], {"user": user}] for method in ("account", "secrets")]
    for org in client.orgs():
        found += [["get_org", [org.name], {}], ["account", [], {"org": org.name}]]
    for sweep_id in sorted({job.sweep_id for job in jobs if job.sweep_id}):
        found += [["get_sweep", [sweep_id], {}], ["get_many", [[sweep_id]], {}]]
    return found


def view(client, call):
    """Make one call, and return its result as JSON."""
    method, arguments, keywords = call
    result = getattr(client, method)(*arguments, **keywords)
    if method == "metrics":
        samples = (line for line in result.splitlines() if not line.startswith("#"))
        return dict(line.rsplit(" ", 1) for line in samples)
    return [each.to_json() for each in result] if isinstance(result, list) else result.to_json()


def is_computed_prose(path):
    """Whether the text at this place in a view is worded afresh on each call, and not stored."""
    if path[0] in ("why", "plan"):
        return path[-1] in ("message", "remedy")
    return "platforms" in path[:2] and path[-2:] == ("reason", "message")


def differences(old, new, path):
    """Yield a line for each value of `old` that `new` has lost or changed. Keys may be added."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from differences(value, new[key], (*path, key))
            else:
                yield f"{path}: the key {key} is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        if path[-1] in UNORDERED:
            old, new = sorted(old), sorted(new)
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, (*path, index))
    elif not (old and new and is_computed_prose(path)) and json.dumps(old) != json.dumps(new):
        yield f"{path}: {old!r} became {new!r}"


def changed_views(client, record):
    """Repeat the recorded calls, and return a line for each difference in their results."""
    return [
        f"{difference}, in {call}"
        for call, old in ((each["call"], each["result"]) for each in record["views"])
        for difference in differences(old, view(client, call), (call[0],))
    ]
