// Installs the dependencies if they differ from the lock file, then compiles the source to dist/.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

// npm also runs this in an installed copy that a plugin links to. That copy is built and has no source.
if (existsSync('tsconfig.json')) {
  if (!dependenciesAreCurrent()) install();
  compile();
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
  // Output goes to stderr, since `npm pack` prints its result on stdout.
  const options = { env, shell: process.platform === 'win32', stdio: ['ignore', 2, 2] };
  const { status, error } = spawnSync('npm', ['install', '--loglevel=error', ...flags], options);
  if (error) throw error;
  if (status !== 0) process.exit(1);
}

function compile() {
  // Type errors are for `npm run typecheck`; leaving them out makes the build several times as fast.
  const flags = ['--noCheck', '--incremental', '--tsBuildInfoFile', 'dist/.tsbuildinfo', '--pretty', 'false'];
  const tsc = ['node_modules/typescript/bin/tsc', ...flags];
  const { status, stdout, stderr } = spawnSync(process.execPath, tsc, { encoding: 'utf8' });
  process.stderr.write(stdout + stderr);
  // tsc still reports types that it cannot declare (TS2xxx, TS4xxx). They leave the JavaScript whole.
  const errors = stdout.match(/error TS\d+/g) ?? [];
  const runnable = errors.length > 0 && errors.every((error) => /TS[24]/.test(error));
  if (status !== 0 && !runnable) process.exit(1);
}

function readJson(path) {
  return JSON.parse(readFileSync(path, 'utf8'));
}
