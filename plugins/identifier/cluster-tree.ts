import { setImmediate } from 'node:timers/promises';
import { packVectors, RowScanner } from '../guide/vector-rows.js';

/** `centroids` is a packed row in base64, with one vector for each child. A child that is `null` is a leaf. */
export type ClusterTree = { centroids: string; children: (ClusterTree | null)[] };

export interface TreeShape {
  branches: number;
  leafSize: number;
}

const MAX_DEPTH = 12;
const MAX_ROUNDS = 20;

function nearest(scanner: RowScanner, centroids: Uint8Array): number {
  const similarities = scanner.all(centroids);
  return similarities.indexOf(Math.max(...similarities));
}

function meanDirection(vectors: Float32Array[]): Float32Array {
  const sum = new Float32Array(vectors[0].length);
  for (const vector of vectors) for (let i = 0; i < sum.length; i++) sum[i] += vector[i];
  const norm = Math.hypot(...sum) || 1;
  return sum.map((value) => value / norm);
}

/** Spherical k-means from the first `k` vectors. Empty clusters are dropped. */
async function kMeans(
  vectors: Float32Array[],
  k: number,
  signal: AbortSignal | undefined,
): Promise<{ centroids: Uint8Array; clusters: Float32Array[][] }> {
  const scanners = vectors.map((vector) => new RowScanner(vector));
  let means = vectors.slice(0, k);
  let previous: number[] = [];
  for (let round = 1; ; round++) {
    await setImmediate(undefined, { signal });
    const centroids = packVectors(means, vectors[0].length);
    const owners = scanners.map((scanner) => nearest(scanner, centroids));
    const groups = means.map((_, cluster) => vectors.filter((_, i) => owners[i] === cluster));
    const clusters = groups.filter((group) => group.length > 0);
    const settled = round >= MAX_ROUNDS || owners.every((owner, i) => owner === previous[i]);
    if (settled && clusters.length === groups.length) return { centroids, clusters };
    means = clusters.map(meanDirection);
    previous = owners;
  }
}

/** The vectors must come in random order, which is what seeds the clusters. */
export async function growTree(
  vectors: Float32Array[],
  shape: TreeShape,
  signal: AbortSignal | undefined,
  depth = 1,
): Promise<ClusterTree> {
  const { centroids, clusters } = await kMeans(vectors, shape.branches, signal);
  const children: ClusterTree['children'] = [];
  for (const cluster of clusters) {
    const isLeaf = cluster.length <= shape.leafSize || clusters.length === 1 || depth === MAX_DEPTH;
    children.push(isLeaf ? null : await growTree(cluster, shape, signal, depth + 1));
  }
  return { centroids: Buffer.from(centroids).toString('base64'), children };
}

/** The number of the nearest cluster at each level. */
export function clusterPath(tree: ClusterTree, vector: Float32Array): number[] {
  const scanner = new RowScanner(vector);
  const path: number[] = [];
  for (let node: ClusterTree | null = tree; node; node = node.children[path[path.length - 1]]) {
    path.push(nearest(scanner, Buffer.from(node.centroids, 'base64')));
  }
  return path;
}
