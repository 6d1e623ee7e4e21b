import { readFile } from 'node:fs/promises';
import type { CrossEncoder, Embedder, Models } from '../contracts/plugin.js';
import type { Device, Placements } from '../runtime/device.js';
import { DotProducts, dotProductsGraph } from '../runtime/dot-products.js';
import type { Program, Runnable } from '../runtime/program.js';
import type { Precision } from '../runtime/tensors.js';
import { readBertConfig, readBertWeights, type BertJob } from './bert/config.js';
import { TextEncoder } from './bert/text-encoder.js';
import { cachedGraphs } from './graph-cache.js';
import type { ModelFiles } from './hub/index.js';
import { parametersOf } from './pretrained.js';
import { readT5Config, readT5Weights } from './t5/config.js';
import { T5Generator } from './t5/generator.js';
import { Tokenizer } from './tokenizer.js';

/** A call with fewer texts is a query, which should not wait for a GPU to start. */
const BULK_TEXTS = 32;

/** The pretrained models that plugins use. Each is loaded once, on first use. */
export class ModelLibrary implements Models {
  private readonly loading = new Map<string, Promise<unknown>>();
  private readonly closers: (() => Promise<void>)[] = [];
  private longWork: Promise<ModelLibrary> | undefined;

  constructor(
    private readonly resolve: (name: string) => Promise<ModelFiles>,
    private readonly device: Device,
    private readonly precision: Precision = device.prefersInt8 ? 'int8' : 'float32',
  ) {}

  async embedder(name: string): Promise<Embedder> {
    const { dimensions } = await this.bert(name, 'embed');
    return {
      dimensions,
      embed: async (texts) => {
        const library = texts.length < BULK_TEXTS ? this : await this.forLongWork();
        return (await library.bert(name, 'embed')).embed(texts);
      },
    };
  }

  crossEncoder(name: string): Promise<CrossEncoder> {
    return this.bert(name, 'classify');
  }

  async generator(name: string): Promise<T5Generator> {
    const library = await this.forLongWork();
    if (library !== this) return library.generator(name);
    return this.once('generate', name, async (files, tokenizer) => {
      const config = await readT5Config(files);
      const run = await this.load(
        'generate',
        files,
        { encoder: 'any', decoder: 'any', head: 'any' },
        async () => {
          const [{ generationPrograms }, { Weights }] = await Promise.all([
            import('./t5/inference-graphs.js'),
            import('./weights.js'),
          ]);
          const weights = new Weights(parametersOf(await readT5Weights(files), name), this.precision);
          return generationPrograms(config, weights);
        },
      );
      return new T5Generator(config, tokenizer, run);
    });
  }

  async dotProducts(blocks: readonly Uint8Array[], vector: Float32Array): Promise<Float32Array> {
    return (await this.shared('scan', () => this.loadScanner())).of(blocks, vector);
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.loading.values(), this.longWork]);
    this.loading.clear();
    this.longWork = undefined;
    await Promise.all(this.closers.splice(0).map((close) => close()));
  }

  private bert(name: string, job: BertJob): Promise<TextEncoder> {
    return this.once(job, name, async (files, tokenizer) => {
      const config = await readBertConfig(files);
      const run = await this.load(job, files, { bert: 'any' }, async () => {
        const [{ bertProgram }, { Weights }] = await Promise.all([
          import('./bert/bert.js'),
          import('./weights.js'),
        ]);
        const weights = new Weights(parametersOf(await readBertWeights(files), name), this.precision);
        return { bert: bertProgram(config, weights, job) };
      });
      return new TextEncoder(config, tokenizer, run.bert);
    });
  }

  /** On the CPU, where the rows are: sending them to a GPU would take longer than reading them. */
  private async loadScanner(): Promise<DotProducts> {
    const { scan } = await cachedGraphs('dot-products', async () => ({ scan: await dotProductsGraph() }));
    const { run, close } = await this.device.cpu.load(
      { small: scan, large: scan },
      { small: 'here', large: 'wide' },
    );
    this.closers.push(close);
    return new DotProducts(run);
  }

  /** This library, or one on the GPU that `auto` finds. */
  private forLongWork(): Promise<ModelLibrary> {
    return (this.longWork ??= this.device.forLongWork().then((device) => {
      if (device === this.device) return this;
      const library = new ModelLibrary(this.resolve, device);
      this.closers.push(() => library.close());
      return library;
    }));
  }

  private async load<Name extends string>(
    job: string,
    files: ModelFiles,
    placements: Placements<NoInfer<Name>>,
    build: () => Promise<Record<Name, Program>>,
  ): Promise<Record<Name, Runnable>> {
    const { run, close } = await this.device.loadPrograms(
      build,
      (trace) => cachedGraphs(`${files.revision}-${job}-${this.precision}`, trace),
      placements,
    );
    this.closers.push(close);
    return run;
  }

  private once<Model>(
    job: string,
    name: string,
    create: (files: ModelFiles, tokenizer: Tokenizer) => Promise<Model>,
  ): Promise<Model> {
    return this.shared(`${job} ${name}`, async () => {
      const files = await this.resolve(name);
      return create(files, new Tokenizer(await readFile(files.tokenizer, 'utf8')));
    });
  }

  /** A load that fails is tried again at the next call. */
  private shared<Model>(key: string, load: () => Promise<Model>): Promise<Model> {
    if (!this.loading.has(key)) {
      const loaded = load();
      this.loading.set(key, loaded);
      loaded.catch(() => this.loading.delete(key));
    }
    return this.loading.get(key) as Promise<Model>;
  }
}
