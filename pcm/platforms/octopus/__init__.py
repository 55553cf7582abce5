"""OpenI Octopus, through its native API or through a JointCloud gateway."""
