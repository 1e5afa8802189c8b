#!/usr/bin/env bash
# Usage: [SEEDS='0 1 2'] [TEST=mmsegmentation/tools/test.py] night_table.sh [WORK_DIR]
# Runs the MF-1 table of docs/results.md. Prints a line for each run: its name, the seed, the mIoU
# of all classes, and that of car, person and bike for the ensemble and for each branch.
set -euo pipefail
tools="$(dirname "$0")"
root="${1:-work_dirs/night-table}"
config="$tools/../configs/night_tta/night-tta_three-branch-r18_mf1-night.py"
hook=custom_hooks.0

train() { # train FOLDER [OPTION...]
    source="$root/$1-$seed/iter_800.pth"
    [ -f "$source" ] || python "$tools/train.py" source-only_three-branch-r18_mf1-day \
        --work-dir "$root/$1-$seed" --cfg-options "randomness.seed=$seed" "${@:2}" >/dev/null
}
score() { # score NAME [OPTION...]
    scores="$(python "${TEST:-$tools/test.py}" "$config" "$source" --work-dir "$root/scores" \
        --cfg-options "randomness.seed=$seed" "${@:2}" | grep -oE 'mIoU(\S*subset)?: \S+')"
    echo "$1 $seed $(cut -d' ' -f2 <<<"$scores" | paste -sd' ')"
}

for seed in ${SEEDS:-0 1 2}; do
    train source
    score source 'custom_hooks=[]'
    score BatchStatistics "$hook.type=BatchStatisticsHook"
    for lr in 1e-5 1e-3; do
        for method in NightTTA Tent CoTTA XMUDA XMUDAPL MMTTA; do
            score "$method@$lr" "$hook.type=${method}Hook" "$hook.lr=$lr"
        done
    done
    score mean-fusion model.ensemble.mode=mean
    score image-fusion model.ensemble.mode=image
    score in-order-batch-1 test_dataloader.batch_size=1 test_dataloader.sampler.shuffle=False
    score bfloat16 "$hook.precision=bfloat16"
    train source-sum model.fusion=None
    score no-cmsa model.fusion=None
done
