#!/bin/sh
# Slurm runs this before each task of the command's own srun, and applies the line that it prints.
echo "export PCM_NODE_RANK=$SLURM_NODEID"
