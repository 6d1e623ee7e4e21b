import { createHash } from 'node:crypto';
import type { AnyPlugin, PluginKind } from '../contracts/plugin.js';
import type { PluginChoice, Settings } from '../contracts/settings.js';
import { completeOptions, isRecord, optionSpecs } from '../settings/options.js';
import { pluginFailure } from './stage.js';

/** Each changes exactly when the stage's stored output, or for `model` a checkpoint, can no longer be used. */
export interface Fingerprints {
  readonly segmentation: string;
  readonly identifier: string;
  readonly generator: string;
  readonly filter: string;
  readonly model: string;
}

function withSortedKeys(_key: string, value: unknown): unknown {
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}

export function digest(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts, withSortedKeys)).digest('hex').slice(0, 16);
}

export function pluginFingerprint(plugin: AnyPlugin, choice: PluginChoice): string {
  const specs = optionSpecs(plugin);
  const options = completeOptions(plugin, choice.options);
  const relevant = Object.entries(options).filter(([name]) => specs[name].affectsOutput !== false);
  try {
    return digest(
      plugin.name,
      plugin.outputVersion,
      Object.fromEntries(relevant),
      plugin.inputsDigest?.(options),
    );
  } catch (error) {
    throw pluginFailure(plugin, error);
  }
}

/** Each is worked out when first read, and needs only the plugins that it depends on. */
export function lazyFingerprints(
  settings: Settings,
  find: (kind: PluginKind, name: string) => AnyPlugin,
): Fingerprints {
  const known = new Map<PluginKind, string>();
  const own = (kind: keyof Fingerprints & PluginKind): string | undefined => {
    const choice = settings[kind];
    if (choice && !known.has(kind)) known.set(kind, pluginFingerprint(find(kind, choice.name), choice));
    return known.get(kind);
  };
  const fingerprints: Fingerprints = {
    get segmentation() {
      return digest(own('segmentation'));
    },
    get identifier() {
      return digest(fingerprints.segmentation, own('identifier'));
    },
    get generator() {
      return digest(fingerprints.segmentation, own('generator'));
    },
    get filter() {
      return digest(fingerprints.generator, own('filter'));
    },
    get model() {
      const { softmax, branchTokensOnly, edgeVectors, adapterRank, lowerCaseQueries } = settings.model;
      const shape = { softmax, branchTokensOnly, edgeVectors, adapterRank, lowerCaseQueries };
      const hasSparseEmbeddings = settings.training.embeddingLearningRate !== null;
      return digest(fingerprints.identifier, settings.backbone, shape, hasSparseEmbeddings);
    },
  };
  return fingerprints;
}
