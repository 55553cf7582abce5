"""Writes lines of the Standard Workload Format."""


def job_line(number, *, submit=0, run=10, cards=1, allocated=-1, limit=-1, user=1, status=1):
    fields = [number, submit, -1, run, allocated, -1, -1, cards, limit, -1, status, user, *[-1] * 6]
    return " ".join(map(str, fields)) + "\n"
