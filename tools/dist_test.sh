#!/usr/bin/env bash
# Usage: dist_test.sh CONFIG CHECKPOINT GPUS [test.py flags]
exec bash "$(dirname "$0")/dist_run.sh" "$3" test.py "$1" "$2" "${@:4}"
