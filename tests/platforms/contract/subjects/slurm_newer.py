from tests.clusters.slurm.installations import NEWER
from tests.clusters.slurm.stage import contract_subject

SUBJECT = contract_subject(NEWER)
