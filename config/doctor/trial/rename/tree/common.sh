log() { echo "log: $*"; }
log_twice() { log "$1" && log "$1"; }
