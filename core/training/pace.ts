import type { Loss } from '../contracts/loss.js';
import { examplesAt, type Course } from './course.js';
import type { Pace } from './learner.js';

const SAMPLED_EXAMPLES = 1024;

/**
 * A small update is over before it can anneal, so what old documents rely on moves gently. It also has few
 * steps in which to learn the new documents' own words, so their embeddings move that much faster.
 */
export async function paceOf(course: Course, loss: Loss, offsets: Float32Array): Promise<Pace> {
  const shared = course.sampler.freshFraction ** 0.25;
  const sample = shared < 1 ? await examplesAt(course, loss, 0, SAMPLED_EXAMPLES) : [];
  const replayed = new Set(sample.flatMap(({ isReplay, query }) => (isReplay ? query : [])));
  const own = new Set(sample.flatMap(({ query }) => query.filter((token) => !replayed.has(token))));
  return {
    shared,
    ofEdge: (node) => (offsets[node] > 0 ? 1 : shared),
    ofToken: (token) => (own.has(token) ? 1 / shared : shared),
  };
}
