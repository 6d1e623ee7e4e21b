import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

// Imports run one way: bin -> index.ts -> plugins -> core -> storage.
const layer = (...names) => `^(\\.\\.?/)+(${names.join('|')})/`;
const ENTRY = '^(\\.\\./)+index\\.js$';
const DATABASE = {
  regex: '^(level|classic-level|msgpackr)(/|$)',
  message: 'Only storage/ uses the database.',
};
const BACK_END = {
  regex: '^(@tensorflow/|onnxruntime-|onnx-proto)',
  message: 'Only core/runtime/ uses a tensor back end.',
};
const upward = (...names) => ({ regex: layer(...names), message: 'Imports run one way.' });

/** Holds static and dynamic imports in `files` to the patterns. */
function forbid(files, ...patterns) {
  const dynamic = patterns.map(({ regex, message }) => ({
    selector: `ImportExpression[source.value=/${regex.replaceAll('/', '\\u002F')}/]`,
    message,
  }));
  return {
    files,
    rules: {
      '@typescript-eslint/no-restricted-imports': ['error', { patterns }],
      'no-restricted-syntax': ['error', ...dynamic],
    },
  };
}

/** The entry is the `index.js` that is as many folders up as the importing file is deep. */
function forbidInFolder(folder, ...patterns) {
  const depths = [0, 1, 2, 3].map((depth) => `${folder}/${'*/'.repeat(depth)}*.ts`);
  return depths.map((files) => {
    const regex = ENTRY.replace('+', `{${files.split('/').length - 1}}`);
    return forbid([files], { regex, message: 'Only bin/ imports the entry.' }, ...patterns);
  });
}

export default defineConfig(
  { ignores: ['dist/'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: ['error', 'smart'],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: ['index.ts', '{bin,core,plugins,storage}/**/*.ts'],
    rules: {
      'no-console': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  {
    files: ['test/**'],
    languageOptions: { globals: globals.mocha },
    // Tests hand over malformed values on purpose, and chai asserts with property reads.
    rules: { '@typescript-eslint/no-explicit-any': 'off', '@typescript-eslint/no-unused-expressions': 'off' },
  },
  { files: ['bin/serve/page/**'], languageOptions: { globals: globals.browser } },
  forbid(['bin/**/*.ts'], DATABASE, BACK_END, {
    regex: '^(\\.\\./)+(core|plugins|storage)/',
    message: 'The commands use only what index.ts exports.',
  }),
  forbid(['index.ts'], DATABASE, BACK_END, upward('bin')),
  forbidInFolder('plugins', DATABASE, BACK_END, upward('bin', 'storage'), {
    regex: layer('core'),
    allowTypeImports: true,
    message: 'A plugin imports only types from core.',
  }),
  forbidInFolder('core', DATABASE, BACK_END, upward('bin', 'plugins')),
  forbidInFolder('core/runtime', DATABASE, upward('bin', 'plugins')),
  forbidInFolder('storage', BACK_END, upward('bin', 'plugins', 'core')),
);
