#!/usr/bin/env bash
# On a machine with a GPU: runs the device checks on it, then times a T5-base training step at batch 256.
# PYTHON names a Python with torch for CUDA and transformers, which is timed on the same batch.
set -euo pipefail
cd "$(dirname "$0")/.."

device="${1:?Name the device: cuda, webgpu or tensorflow.}"
node scripts/build.js
node bin/run.js doctor
PDMR_CHECK_DEVICES="$device" node_modules/.bin/mocha 'test/devices/*.check.ts'
node --import ./test/support/register-typescript.js test/devices/time-step.ts "$@"
