from tests.support.octopus import octopus_subject

SUBJECT = octopus_subject("native")
