#!/usr/bin/env bash
# Rewrites constraints.txt with the newest versions that fit pyproject.toml. Needs uv.
set -euo pipefail
cd "$(dirname "$0")/.."
{
  echo "# The versions that development and CI use. scripts/pin.sh rewrites this file."
  uv pip compile --quiet --python-version 3.11 --extra dev --no-header --no-annotate pyproject.toml
} > constraints.txt
