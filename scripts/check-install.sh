#!/usr/bin/env bash
# Installs the committed source outside the checkout, from a tarball and from a git URL, and uses each copy.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# An outer `npm run` passes its own project down to every npm below it.
unset npm_config_local_prefix npm_package_json
export PDMR_ENGINE_DATA_DIR="$work/plugins"

use_command() {
  local prefix="$work/$1" source=$2
  echo "-- the command, installed from $source"
  ONNXRUNTIME_NODE_INSTALL=skip npm install --global --install-links --prefix "$prefix" "$source"

  local engine="$prefix/bin/pdmr-engine"
  mkdir "$prefix/project" && cd "$prefix/project"
  cp -r "$checkout/docs" .
  "$engine" plugins create my-ids --kind identifier
  (cd my-ids && npm test)
  "$engine" plugins install ./my-ids
  "$engine" index docs --identifier my-ids --steps 3
  "$engine" query 'How do I write a plugin?' --ranking model --json >answer.json
  grep -q '"id":"docs/' answer.json
}

use_library() {
  echo "-- the library, installed from $2"
  mkdir "$work/$1-consumer" && cd "$work/$1-consumer"
  cp "$checkout"/test/consumer/* .
  ONNXRUNTIME_NODE_INSTALL=skip npm install "$2"
  npx --no-install tsc
  node consumer.js
}

# A fresh clone, so that nothing built or ignored in the checkout can stand in for a missing file.
git clone --quiet "$checkout" "$work/clone"
tarball="$work/$(cd "$work/clone" && npm pack --silent --pack-destination "$work")"

use_command tarball "$tarball"
use_library tarball "$tarball"
cd "$work"
rm -rf "$work"/tarball* "$PDMR_ENGINE_DATA_DIR"
use_command git "git+file://$work/clone"
use_library git "git+file://$work/clone"
echo 'Both installs work.'
