"""A data service's reports."""

import json


def transfer(data_type, copies, status=True):
    """`copies` has each cluster's reference. In bytes, it is the whole of `jsonData` instead."""
    clusters = [
        {
            "clusterID": cluster,
            "jsonData": given.decode() if isinstance(given, bytes) else json.dumps({"id": given}),
        }
        for cluster, given in copies.items()
    ]
    return {"dataType": data_type, "results": [{"status": status, "clusters": clusters}]}


def report(*transfers):
    return {"scheduledDatas": list(transfers)}
