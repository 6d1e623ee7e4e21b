#!/usr/bin/env bash
# Trains and decodes on webgpu and on tensorflow, and compares the results with the CPU's. It needs no GPU:
# webgpu runs on SwiftShader, and tensorflow on a CPU build of its library. For Debian on x64.
set -euo pipefail
cd "$(dirname "$0")/.."

LIBTENSORFLOW=2.19.1
BINDING=4.22.0
tools="${XDG_CACHE_HOME:-$HOME/.cache}/pdmr-engine-device-checks/$LIBTENSORFLOW-$BINDING"

require() {
  command -v "$1" >/dev/null && return
  echo "The device checks need $1. $2" >&2
  exit 1
}

swiftshader=/usr/lib/chromium/vk_swiftshader_icd.json
if [ ! -e "$swiftshader" ] || [ ! -e /usr/lib/x86_64-linux-gnu/libvulkan.so.1 ]; then
  require apt-get 'Run them on Debian, whose chromium-common package holds SwiftShader.'
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root apt-get install -y -qq --no-install-recommends chromium-common libvulkan1
fi

# The package's own install script downloads a CUDA 11 build, so its binding is compiled here instead.
package="$tools/node_modules/@tensorflow/tfjs-node-gpu"
binding="$package/lib/napi-v8/tfjs_binding.node"
if [ ! -e "$binding" ]; then
  require micromamba 'Install it (https://mamba.readthedocs.io), since libtensorflow comes from conda-forge.'
  require g++ 'Install it with `apt-get install g++`.'
  mkdir -p "$tools"
  micromamba create -y -q -p "$tools/conda" -c conda-forge "libtensorflow=$LIBTENSORFLOW=cpu*"
  npm install --prefix "$tools" --ignore-scripts --no-audit --no-fund "@tensorflow/tfjs-node-gpu@$BINDING"
  # It must find the project's TensorFlow.js, as it does when installed beside it.
  find "$tools/node_modules/@tensorflow" -mindepth 1 -maxdepth 1 ! -name tfjs-node-gpu -exec rm -r {} +
  mkdir -p "$(dirname "$binding")"
  g++ -std=c++17 -O2 -shared -fPIC -DNAPI_VERSION=8 "$package"/binding/*.cc -o "$binding" \
    -I "$(node -p 'path.join(process.execPath, "../../include/node")')" -I "$tools/conda/include" \
    -L "$tools/conda/lib" -Wl,-rpath,"$tools/conda/lib" -ltensorflow -ltensorflow_framework
fi

node scripts/build.js
export VK_ICD_FILENAMES="$swiftshader"
export NODE_PATH="$PWD/node_modules:$tools/node_modules"
export LD_PRELOAD="$tools/conda/lib/libstdc++.so.6"
export PDMR_CHECK_DEVICES=webgpu,tensorflow
exec node_modules/.bin/mocha 'test/devices/*.check.ts' "$@"
