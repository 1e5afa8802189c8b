#!/usr/bin/env bash
# Usage: camvid_table.sh [WORK_DIR]
# Runs the CamVid table of docs/results.md, and prints a line for each run: method, shift, seed, mIoU.
set -euo pipefail
tools="$(dirname "$0")"
root="${1:-work_dirs/camvid-table}"
mkdir -p "$root"

train() { # train WORK_DIR CONFIG [OPTION...].
    python "$tools/train.py" "$2" --work-dir "$1" \
        --cfg-options "randomness.seed=$seed" "${@:3}" >>"$root/log.txt"
}
score() { # score METHOD CONFIG CHECKPOINT [OPTION...]
    miou="$(python "$tools/test.py" "$2" "$3" --work-dir "$root/scores" \
        --cfg-options "randomness.seed=$seed" "${@:4}" | grep -o 'mIoU: [0-9.]*')"
    echo "$1 $shift $seed ${miou#* }"
}
adapt() { # adapt METHOD CONFIG [OPTION...]
    train "$root/$1-$shift-$seed" "$2" "load_from=$source" "${@:3}"
    score "$1" "$2" "$root/$1-$shift-$seed/iter_250.pth"
}

for seed in 0 1 2; do
    shift=clear
    source="$root/source-$seed/iter_800.pth"
    train "$root/source-$seed" source-only_refinenet-lw-r18_camvid-day
    score source source-only_refinenet-lw-r18_camvid-day "$source"
    for shift in dusk fog; do
        name="refinenet-lw-r18_camvid-day-to-$shift"
        score source "continued_$name" "$source"
        score bn-stats "bn-stats_$name" "$source"
        adapt continued "continued_$name"
        adapt continued-frozen "continued_$name" model.backbone.norm_eval=True
        adapt oracle "oracle_$name"
        for policy in both student frozen; do
            adapt "rpcc-$policy" "rpcc_$name" "model.batch_norm=$policy"
        done
        score rpcc-both-teacher "rpcc_$name" "$root/rpcc-both-$shift-$seed/iter_250.pth" \
            model.scored=teacher
    done
done
