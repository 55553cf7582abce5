# Records that a job begins to use the output that it named, as shared_folder/marks.py describes.
# The arguments are the output, the file for its real path, the folder of marks and the job's name.
# It prints the path of the mark that supervise.sh then keeps up to date.

set -e
PATH=/usr/bin:/bin
work_dir=${3%/*}
cd -P "$work_dir/"
real_work_dir=${PWD%/}
cd -P "$1"
path=$PWD
# The worker knows work_dir by its configured path, which may be a link on the cluster.
[[ $path/ != "$real_work_dir"/* ]] || path=$work_dir${path#"$real_work_dir"}
mkdir -p "${2%/*}"
printf '%s\n' "$path" >|"$2"
probe=$(mktemp .pcm-XXXXXXXX)
trap 'rm -f "$probe"' EXIT
mkdir -p "$3$path"
touch -r "$probe" "$3$path/$4.start"
printf %s "$3$path/$4.seen"
