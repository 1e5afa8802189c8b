#!/usr/bin/env bash
# Usage: test_stack.sh classic|onedl
# Installs the plugin into a stack as a user would, checks that no package changed, and tests it.
set -euo pipefail
cd "$(dirname "$0")/.."

# Kept between runs, because the classic stack compiles mmcv.
stack="${RPCC_STACKS:-${XDG_CACHE_HOME:-$HOME/.cache}/mmseg-rpcc/stacks}/$1"
pip=("$stack/bin/python" -m pip --quiet)

if [ ! -f "$stack/.ready" ]; then
    case "$1" in
    classic)
        PYENV_VERSION=3.8 "${PYTHON38:-python3.8}" -m venv "$stack"
        "${pip[@]}" install torch==2.1.2 'numpy<2' 'setuptools<81' ninja wheel
        MAX_JOBS=2 CFLAGS='-O0 -g0' "${pip[@]}" install --no-build-isolation \
            mmcv==2.1.0 mmengine==0.10.7 mmsegmentation==1.2.2 ftfy regex
        ;;
    onedl)
        "${PYTHON:-python3}" -m venv "$stack"
        "${pip[@]}" install torch==2.13.0
        MMCV_WITH_OPS=0 "${pip[@]}" install \
            onedl-mmsegmentation==1.4.2 onedl-mmengine==0.10.12 onedl-mmcv==2.3.6
        ;;
    *)
        echo "unknown stack: $1" >&2
        exit 2
        ;;
    esac
    touch "$stack/.ready"
fi

packages() { "$stack/bin/python" -m pip freeze --all --exclude-editable | sort; }
before="$(packages)"
"${pip[@]}" install --editable .
changed="$(comm -23 <(echo "$before") <(packages))"
if [ -n "$changed" ]; then
    echo "installing the plugin changed: $changed" >&2
    exit 1
fi
"${pip[@]}" install pytest
# timm needs torchvision, which does not import beside the default stack's torch.
if [ "$1" = classic ]; then "${pip[@]}" install torch==2.1.2 torchvision==0.16.2 'numpy<2' timm numba onnx onnxruntime; fi
"$stack/bin/python" -m pytest -m 'not slow'
