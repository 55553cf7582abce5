from tests.support.modelarts import subject

SUBJECT = subject("v2", "token")
