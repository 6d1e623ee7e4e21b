import { readFileSync } from 'node:fs';

let saturates: boolean | undefined;

function hasVnni(): boolean {
  return process.platform === 'linux' && /\bavx(512)?_vnni\b/.test(readFileSync('/proc/cpuinfo', 'utf8'));
}

/**
 * An x64 processor without VNNI sums int8 products in 16 bits, which overflows. ONNX Runtime has an exact mode
 * for that, but it is three times as slow, so it is left off where it is known to be needless.
 */
export function int8Saturates(): boolean {
  return (saturates ??= process.arch === 'x64' && !hasVnni());
}
