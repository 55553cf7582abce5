#!/bin/bash -p
# While the command runs on every node, an srun that it calls runs this before starting its tasks.
# Each node's call would start a full set of tasks, so only the first node's goes on. The other
# nodes' copies of the command end here, with success.

[[ $PCM_TASK != *.0 ]] || exit 0
PATH=/usr/bin:/bin

# A call that asks to overlap on the caller's own node is meant to be made by every copy.
words=" $(tr '\0' ' ' <"/proc/$PPID/cmdline")"
own_node=" (-w ?|--nodelist[= ])($SLURMD_NODENAME|$HOSTNAME) "
[[ $words == *" --overlap "* && $words =~ $own_node ]] && exit 0

# The callers are killed from the outermost to srun, so that none goes on to its next line.
callers=$PPID
while parent=$(sed -n 's/^PPid:\s*//p' "/proc/${callers%% *}/status") &&
    grep -qszxF "PCM_TASK=$PCM_TASK" "/proc/$parent/environ"; do
    callers="$parent $callers"
done
kill -s RTMIN "$PCM_SUPERVISOR_PID"
kill -s KILL "$PCM_COMMAND_PID" $callers 2>/dev/null
