from tests.clusters.slurm.installations import SYSTEM
from tests.clusters.slurm.stage import contract_subject

SUBJECT = contract_subject(SYSTEM)
