import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { z as Zod, ZodType } from 'zod';
import type { Json } from '../../core/contracts/documents.js';
import type { PluginContext } from '../../core/contracts/plugin.js';
import type { Hooks } from '../../core/plugin-host/hooks.js';
import { resolveEndpoint } from './endpoint.js';
import type { LlmOptions } from './options.js';
import { type Completion, replyValue, unusable } from './reply.js';
import { connect, LlmFailure, type Send } from './transport.js';
import { UsageMeter } from './usage.js';

export interface Question<Answer extends Json> {
  name: string;
  instructions: string;
  /** Goes in a message of its own as JSON, so no document can pose as the instructions. */
  data: Json;
  /** Builds the reply's schema. It is handed zod so that zod loads only when a question is asked. */
  schema(z: typeof Zod): ZodType<Answer>;
  maxTokens: number;
  temperature: number;
}

const FIRST_PAUSE_SECONDS = 0.5;
const LONGEST_PAUSE_SECONDS = 60;
/** Greedy decoding would only repeat an unusable reply. */
const RETRY_TEMPERATURE = 0.7;

/** Asks for JSON by schema, with a cache, retries and a limit on concurrent requests. */
export class LlmClient {
  private readonly usage: UsageMeter;
  private readonly pending = new Map<string, Promise<Json>>();
  private readonly waiting: { start(): void; fail(error: unknown): void }[] = [];
  private running = 0;
  private send: Promise<Send> | undefined;

  constructor(
    hooks: Hooks,
    private readonly options: LlmOptions,
    private readonly context: PluginContext,
  ) {
    this.usage = new UsageMeter(context.report);
    hooks.progress.tap('llm', (event) => {
      if (event.type === 'plan' || (event.type === 'work' && event.done === event.total)) this.usage.flush();
    });
  }

  ask<Answer extends Json>(question: Question<Answer>): Promise<Answer> {
    return this.usage.during(async () => {
      const { z } = await import('zod');
      const schema = question.schema(z);
      const body = this.bodyOf(question, z.toJSONSchema(schema, { target: 'draft-7' }));
      const key = createHash('sha256').update(JSON.stringify(body)).digest('hex');
      // Equal documents in one batch share a request.
      const answer =
        this.pending.get(key) ?? this.answer(key, body, schema).finally(() => this.pending.delete(key));
      this.pending.set(key, answer);
      return answer as Promise<Answer>;
    });
  }

  private bodyOf(
    question: Question<Json>,
    { $schema: _, ...schema }: Record<string, unknown>,
  ): Record<string, unknown> {
    const fields = {
      temperature: question.temperature,
      max_tokens: question.maxTokens,
      response_format: { type: 'json_schema', json_schema: { name: question.name, strict: true, schema } },
      ...this.options.extraBody,
      model: this.options.model,
      stream: false,
      messages: [
        { role: 'system', content: question.instructions },
        { role: 'user', content: JSON.stringify(question.data) },
      ],
    };
    return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
  }

  private async answer(key: string, body: Record<string, unknown>, schema: ZodType<Json>): Promise<Json> {
    const cached = schema.safeParse(await this.context.cache.get(key));
    if (cached.success) {
      this.usage.addCached();
      return cached.data;
    }
    const answer = await this.inTurn(() => this.request(body, schema));
    await this.context.cache.set(key, answer);
    return answer;
  }

  private async inTurn(work: () => Promise<Json>): Promise<Json> {
    if (this.running < this.options.concurrency) this.running++;
    else await new Promise<void>((start, fail) => this.waiting.push({ start, fail }));
    try {
      return await work();
    } catch (error) {
      // What stops the run would stop each waiting request too, only after its own retries.
      if (!(error instanceof LlmFailure && error.skipDocument))
        for (const { fail } of this.waiting.splice(0)) fail(error);
      throw error;
    } finally {
      const next = this.waiting.shift();
      if (next) next.start();
      else this.running--;
    }
  }

  private async request(body: Record<string, unknown>, schema: ZodType<Json>): Promise<Json> {
    const { baseUrl, retries, timeoutSeconds } = this.options;
    const send = await (this.send ??= connect(
      resolveEndpoint(baseUrl, process.env, this.context.inputError),
    ));
    const signal = this.context.signal();
    for (let attempt = 0, sent = body; ; attempt++) {
      try {
        const completion = (await send(sent, timeoutSeconds, signal)) as Completion;
        this.usage.addReply(completion);
        if (body.temperature === 0) sent = { ...body, temperature: RETRY_TEMPERATURE };
        const parsed = schema.safeParse(replyValue(completion));
        if (!parsed.success) throw unusable('did not follow the schema');
        return parsed.data;
      } catch (error) {
        if (!(error instanceof LlmFailure) || error.retry === 'never' || attempt === retries) throw error;
        if (error.retry === 'now') continue;
        const seconds = error.retryAfterSeconds ?? FIRST_PAUSE_SECONDS * 2 ** attempt;
        await sleep(1000 * Math.min(seconds, LONGEST_PAUSE_SECONDS), undefined, { signal });
      }
    }
  }
}
