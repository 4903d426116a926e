. ./common.sh
trap 'log done' EXIT
say=${QUIET:+:}
${say:-log} "cleaning the catalog"
