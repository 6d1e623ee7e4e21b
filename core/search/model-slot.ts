import type { Files } from '../../storage/index.js';
import type { Device } from '../runtime/device.js';
import type { Checkpoint } from '../training/checkpoint.js';
import { TrainedModel } from './trained-model.js';

interface Entry {
  key: string;
  loading: Promise<TrainedModel>;
  model?: TrainedModel;
  users: number;
}

/** Holds the checkpoint that answers queries, and frees an earlier one when its last query has ended. */
export class ModelSlot {
  private entry: Entry | undefined;

  constructor(
    private readonly files: Files,
    private readonly device: Device,
  ) {}

  /** Call it inside the read that named the checkpoint. If `model` is absent, await `ready` outside and read again. */
  take(checkpoint: Checkpoint): { model?: TrainedModel; ready: Promise<unknown>; release(): Promise<void> } {
    const key = JSON.stringify([checkpoint.trie, checkpoint.files, checkpoint.weights, checkpoint.commit]);
    // A model keeps its files open, so it would go on reading a damaged one after a repair.
    if (this.entry?.key !== key || this.entry.model?.isDamaged) {
      void this.close();
      this.entry = this.load(key, checkpoint);
    }
    const entry = this.entry;
    entry.users++;
    return { model: entry.model, ready: entry.loading, release: () => this.release(entry) };
  }

  async close(): Promise<void> {
    const { entry } = this;
    this.entry = undefined;
    if (entry) await this.release(entry);
  }

  private load(key: string, checkpoint: Checkpoint): Entry {
    // The slot itself is the first user.
    const entry: Entry = { key, loading: TrainedModel.load(checkpoint, this.files, this.device), users: 1 };
    entry.loading.then(
      (model) => (entry.model = model),
      () => this.entry === entry && (this.entry = undefined),
    );
    return entry;
  }

  private async release(entry: Entry): Promise<void> {
    if (--entry.users === 0) await entry.loading.then((model) => model.close()).catch(() => undefined);
  }
}
