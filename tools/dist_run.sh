#!/usr/bin/env bash
# Usage: dist_run.sh GPUS TOOL [flags]. Reads mmseg's NNODES, NODE_RANK, MASTER_ADDR and PORT.
exec python -m torch.distributed.run --nproc_per_node="$1" \
    --nnodes="${NNODES:-1}" --node_rank="${NODE_RANK:-0}" \
    --master_addr="${MASTER_ADDR:-127.0.0.1}" --master_port="${PORT:-29500}" \
    "$(dirname "$0")/$2" "${@:3}" --launcher pytorch
