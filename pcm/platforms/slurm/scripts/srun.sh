#!/bin/bash -p
# Stands in for srun while the command runs on every node, for a call that PCM could not see
# beforehand, such as one in a script file. The real srun would wait for ever for the nodes that
# the command occupies. Instead, the first node's call starts the tasks, and the other copies end.

PATH=${PATH//"${0%/*}:"/}
case $1 in
-V | --version | -h | --help | --usage) exec srun "$@" ;;
esac

if [[ $PCM_TASK == *.0 ]]; then
    # These variables describe the step that this call is made from, and do not suit a new one.
    unset SLURM_IMMEDIATE "${!SLURM_CPU_BIND@}"
    exec srun --overlap "$@"
fi

kill -s RTMIN "$PCM_SUPERVISOR_PID"
kill -s KILL "$PCM_COMMAND_PID"
# The caller must not go on to its next line. It is killed together with this process.
exec /bin/sleep 600
