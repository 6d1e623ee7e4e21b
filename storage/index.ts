export { DamageError, StorageError } from './errors.js';
export type { Chunks, Files, RowReader } from './files.js';
export type { Lock } from './locks.js';
export { type FileRef, FORMAT_VERSION, type Manifest } from './manifest.js';
export { Store } from './store.js';
export { defineTable, type Key, type Seal, type Table } from './tables.js';
export type { Transaction } from './transaction.js';
export type { View } from './view.js';
