"""Everything that an error or a log could show, for tests that look for secrets in it."""


def error_text(error):
    """Suppressed contexts are included, since error trackers show them."""
    if error is None:
        return ""
    return f"{error} {error!r} {error_text(error.__cause__)} {error_text(error.__context__)}"


def log_text(caplog):
    return caplog.text + "".join(f"{record.msg} {record.args!r}" for record in caplog.records)
