#!/usr/bin/env bash
# Usage: slurm_train.sh PARTITION JOB_NAME CONFIG [train.py flags]
# Reads mmseg's GPUS, GPUS_PER_NODE, CPUS_PER_TASK and SRUN_ARGS.
read -r -a srun_args <<<"${SRUN_ARGS:-}"
exec srun --partition="$1" --job-name="$2" --kill-on-bad-exit=1 \
    --ntasks="${GPUS:-4}" --ntasks-per-node="${GPUS_PER_NODE:-4}" \
    --gres=gpu:"${GPUS_PER_NODE:-4}" --cpus-per-task="${CPUS_PER_TASK:-5}" "${srun_args[@]}" \
    python -u "$(dirname "$0")/train.py" "${@:3}" --launcher slurm
