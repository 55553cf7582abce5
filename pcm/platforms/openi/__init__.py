"""OpenI, through its own API or through a JointCloud gateway."""
