. ./common.sh
log=backup.log
log "writing the log to $log"
for step in pack send; do log_twice "$step"; done
