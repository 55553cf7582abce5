from tests.support.openi import openi_subject

SUBJECT = openi_subject("native")
