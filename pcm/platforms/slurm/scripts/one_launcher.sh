#!/bin/bash -p
# While the command runs on every node, an srun that it calls runs this before starting its tasks.
# Each node's call would start a full set of tasks, so only the first node's goes on. The other
# nodes' copies of the command end here, with success.

# A job that the command submits inherits this prolog and PCM_TASK, but has another id.
[[ $PCM_TASK == *."$SLURM_JOB_ID".[1-9]* ]] || exit 0
PATH=/usr/bin:/bin

# A call with --overlap is meant to run beside the copies of the command, so every copy may make it.
# The pattern takes it only from srun's options, and not from the program's arguments.
overlaps='^[^ ]+ (-[^ ]+ ([^ -][^ ]* )?)*--overlap '
[[ $(tr '\0' ' ' <"/proc/$PPID/cmdline") =~ $overlaps ]] && exit 0

# The callers are killed from the outermost to srun, so that none goes on to its next line.
callers=$PPID
while parent=$(sed -n 's/^PPid:\s*//p' "/proc/${callers%% *}/status") &&
    grep -qszxF "PCM_TASK=$PCM_TASK" "/proc/$parent/environ"; do
    callers="$parent $callers"
done
kill -s RTMIN "$PCM_SUPERVISOR_PID"
kill -s KILL "$PCM_COMMAND_PID" $callers 2>/dev/null
