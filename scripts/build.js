// Installs the dependencies if they differ from the lock file, then compiles the source to dist/.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

// npm also runs this in an installed copy that a plugin links to. That copy is built and has no source.
if (existsSync('tsconfig.json')) {
  if (!dependenciesAreCurrent()) install();
  // Type errors are for `npm run typecheck`; leaving them out makes the build several times as fast.
  const flags = ['--noCheck', '--incremental', '--tsBuildInfoFile', 'dist/.tsbuildinfo'];
  run(process.execPath, ['node_modules/typescript/bin/tsc', ...flags]);
}

function dependenciesAreCurrent() {
  return Object.entries(readJson('package-lock.json').packages).every(([path, { version, optional }]) => {
    if (path === '') return true;
    const manifest = `${path}/package.json`;
    return existsSync(manifest) ? readJson(manifest).version === version : optional;
  });
}

function install() {
  // No dependency needs its install script, and ONNX Runtime's fails wherever it cannot download CUDA.
  // The other flags undo what an outer `npm install --global` or `npm pack --dry-run` passes down.
  const flags = ['--ignore-scripts', '--include=dev', '--no-save', '--no-global', '--no-dry-run'];
  const env = { ...process.env };
  delete env.npm_config_prefix;
  run('npm', ['install', '--loglevel=error', ...flags], { env, shell: process.platform === 'win32' });
}

function readJson(path) {
  return JSON.parse(readFileSync(path, 'utf8'));
}

function run(command, args, options) {
  // Output goes to stderr, since `npm pack` prints its result on stdout.
  const { status, error } = spawnSync(command, args, { stdio: ['ignore', 2, 2], ...options });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}
