from tests.support.modelarts import subject

SUBJECT = subject("v1", "aksk")
