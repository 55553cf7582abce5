# Runs a job's command on one node. The arguments are the job's name and the command's words.
# The job's variables pass through this shell, so its own have the prefix pcm_.

pcm_task=$1.$SLURM_JOB_ID.${SLURM_NODEID:-0}
shift
pcm_seen=${PCM_SEEN_MARK-}
unset PCM_SEEN_MARK
export PCM_NODE_RANK=${PCM_NODE_RANK:-${SLURM_NODEID:-0}}

# Under PCM's srun these describe this node's cores, which the command's own srun cannot use on the
# other nodes. SLURM_STEP_ID would not tell, because Slurm 26.05 sets it for a batch script too.
[[ ! $SLURM_SRUN_COMM_PORT ]] || unset "${!SLURM_CPU_BIND@}"

pcm_variables=("PCM_TASK=$pcm_task" "PCM_SUPERVISOR_PID=$$")
for pcm_held in "${!PCM_HELD_@}"; do
    pcm_name=${pcm_held#PCM_HELD_}
    # What Slurm says about the job takes precedence.
    [[ $pcm_name == SLURM* && ${!pcm_name+set} ]] || pcm_variables+=("$pcm_name=${!pcm_held}")
    unset "$pcm_held"
done
PATH=/usr/bin:/bin

# The job's id leaves out any other job that the command submitted, which inherits PCM_TASK.
pcm_processes() {
    grep -lszxF "PCM_TASK=$pcm_task" /proc/[0-9]*/environ |
        xargs -r grep -lszxF "SLURM_JOB_ID=$SLURM_JOB_ID" | cut -d/ -f3
}

# Unless Slurm tracks processes by cgroup, it misses those that leave their parent or their group.
# This watchdog leaves both, and kills what remains when its input closes, which is when this shell
# has ended in any way. Until then it renews the mark of a named output (see mark_output.sh).
pcm_watch() {
    trap '' TERM
    while read -r -t 10; (($? > 128)); do
        [[ ! $pcm_seen ]] || echo running >|"$pcm_seen"
    done
    for _ in {1..20}; do
        pcm_left=$(pcm_processes)
        [[ $pcm_left ]] || break
        kill -KILL $pcm_left
    done
}
exec {pcm_watchdog}> >(
    exec &>/dev/null
    pcm_definitions=$(declare -p pcm_task pcm_seen; declare -f pcm_processes pcm_watch)
    setsid bash -c "$pcm_definitions; pcm_watch" <&0 &
)

# Slurm sends its signals to the command's processes too, so there is no need to pass them on.
pcm_stopping=
trap 'pcm_stopping=yes' TERM
trap : HUP INT USR1 USR2
# one_launcher.sh sends this when the first node takes the job over.
trap 'exit 0' RTMIN

# The status is 128 + N both for death by signal N and for an exit with that code. Bash prints a
# report only for the first, so its reports go to a pipe that is checked at the end.
exec {pcm_report}<> <(:)
{
    (exec env "${pcm_variables[@]}" "PCM_COMMAND_PID=$BASHPID" "$@" \
        2>&3 3>&- {pcm_watchdog}>&- {pcm_report}>&-)
} 3>&2 2>&"$pcm_report"
pcm_status=$?
# Slurm signals one process after another, so the command may have had its SIGTERM first.
[[ $pcm_status != 143 || $pcm_stopping ]] || sleep 1

# A shell ends at once on SIGTERM, and Slurm would then kill a program that is still saving its
# work. Slurm's KillWait cuts this wait short. The bound is for a SIGTERM that came from elsewhere.
SECONDS=0
while [[ $pcm_stopping && $(pcm_processes) ]] && ((SECONDS < 300)); do
    sleep 0.2
done
[[ ! $pcm_seen ]] || { : >|"$pcm_seen"; } 2>/dev/null

# Dying of the same signal as the command lets Slurm record it.
if ((pcm_status > 128)) && read -r -t 0 -u "$pcm_report"; then
    trap - TERM HUP USR1 USR2
    ulimit -c 0
    kill "-$((pcm_status - 128))" $$
fi
exit "$pcm_status"
