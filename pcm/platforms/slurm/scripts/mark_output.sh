# Records that a job begins to use the output that it named, as shared_folder/marks.py describes.
# The arguments are the output, the file for its real path, the folder of marks and the job's name.
# It prints the path of the mark that supervise.sh then keeps up to date.

set -e
PATH=/usr/bin:/bin
cd -P "$1"
mkdir -p "${2%/*}"
printf '%s\n' "$PWD" >|"$2"
probe=$(mktemp .pcm-XXXXXXXX)
trap 'rm -f "$probe"' EXIT
mkdir -p "$3$PWD"
touch -r "$probe" "$3$PWD/$4.start"
printf %s "$3$PWD/$4.seen"
