#!/usr/bin/env bash
# Prepares the real model server that tests/live runs against. Safe to run again: it does only
# what is missing. Everything goes under .cache/llama; delete that folder to start afresh.
set -euo pipefail

scripts="$(cd "$(dirname "$0")" && pwd)"
cache="$(dirname "$scripts")/.cache/llama"
mkdir -p "$cache"

# The link is made last, so an install that was interrupted is done again.
if [ ! -x "$cache/llama-server" ]; then
    if ! server="$(command -v llama-server)"; then
        if ! command -v micromamba >/dev/null; then
            echo "Put either llama-server (from llama.cpp) or micromamba on PATH." >&2
            exit 1
        fi
        echo "Installing llama.cpp from conda-forge"
        rm -rf "$cache/runtime"
        micromamba create --yes --quiet --prefix "$cache/runtime" \
            --override-channels --channel conda-forge 'llama.cpp=*=cpu*'
        server="$cache/runtime/bin/llama-server"
    fi
    ln -sf "$server" "$cache/llama-server"
fi

if [ ! -f "$cache/model.gguf" ]; then
    echo "Downloading and converting the model"
    "${PYTHON:-python3}" -m venv "$cache/venv"
    "$cache/venv/bin/pip" install --quiet --disable-pip-version-check \
        gguf huggingface_hub numpy safetensors
    "$cache/venv/bin/python" "$scripts/convert_to_gguf.py" "$cache/model.gguf"
fi

echo "Ready. Run: .venv/bin/pytest tests/live"
