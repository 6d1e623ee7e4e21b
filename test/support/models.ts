import { readFileSync } from 'node:fs';
import { resolveModel } from '../../core/model/hub/index.js';
import { parametersOf } from '../../core/model/pretrained.js';
import { readT5Config, readT5Weights } from '../../core/model/t5/config.js';
import { traceInference } from '../../core/model/t5/inference-graphs.js';
import { Tokenizer } from '../../core/model/tokenizer.js';
import { Weights } from '../../core/model/weights.js';
import { createHooks } from '../../core/plugin-host/hooks.js';
import { Device } from '../../core/runtime/device.js';
import { TrieEditor } from '../../core/trie/trie-editor.js';
import { trieOf } from '../../core/trie/trie.js';
import { PRESETS } from '../../plugins/presets.js';

export async function recipeFor(backbone, preset, { model = {}, training = {} } = {}) {
  const files = await resolveModel(backbone);
  const pretrained = await readT5Weights(files);
  return {
    config: await readT5Config(files),
    pretrained,
    parameters: parametersOf(pretrained, backbone),
    model: { ...PRESETS[preset].model, ...model },
    training: { ...PRESETS[preset].training, ...training },
    tokenizer: new Tokenizer(readFileSync(files.tokenizer, 'utf8')),
  };
}

export async function loadInference({ config, parameters, model }, precision = 'float32') {
  return new Device().load(await traceInference(config, new Weights(parameters, precision), model));
}

/** A trie of `[document, tokens]` pairs, and the leaf of each pair. */
export function trieFrom(identifiers) {
  const editor = new TrieEditor();
  identifiers.forEach(([document, tokens], name) => editor.insert(tokens, { document, name }));
  const content = editor.finish();
  const leaves = identifiers.map((_, name) => content.nodes.findIndex((node) => node.name === name));
  return { trie: trieOf(content), leaves, content };
}

export function hooksOf(plugin, options = {}) {
  const hooks = createHooks();
  const defaults = Object.entries(plugin.options ?? {}).map(([name, spec]) => [name, spec.default]);
  plugin.apply(hooks, { ...Object.fromEntries(defaults), ...options }, {});
  return hooks;
}
