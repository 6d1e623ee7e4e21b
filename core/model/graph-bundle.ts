import type { Graph } from '../runtime/program.js';
import { addPrefix, mapValues, underPrefix } from '../runtime/tensors.js';
import { decodeSafetensors, encodeSafetensors } from './safetensors.js';

/** Several graphs as one safetensors file, in which a weight that they share is held once. */
export function encodeGraphs(graphs: Record<string, Graph>): Uint8Array[] {
  const uses = mapValues(graphs, ({ weights }) => Object.keys(weights));
  const parts: Record<string, Uint8Array> = {
    uses: Buffer.from(JSON.stringify(uses)),
    ...addPrefix(
      'model/',
      mapValues(graphs, ({ model }) => model),
    ),
    ...addPrefix<Uint8Array>(
      'weight/',
      Object.assign({}, ...Object.values(graphs).map(({ weights }) => weights)),
    ),
  };
  return encodeSafetensors(mapValues(parts, (data) => ({ data, shape: [data.length] })));
}

export function decodeGraphs(file: Uint8Array): Record<string, Graph> {
  const parts = mapValues(decodeSafetensors(file), ({ data }) => data as Uint8Array);
  const uses = JSON.parse(new TextDecoder().decode(parts.uses)) as Record<string, string[]>;
  return mapValues(underPrefix('model/', parts), (model, graph) => ({
    model,
    weights: Object.fromEntries(uses[graph].map((name) => [name, parts[`weight/${name}`]])),
  }));
}
