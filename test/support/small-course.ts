import { expect } from 'chai';
import { createRandom } from '../../core/random.js';
import { buildTermTable } from '../../core/terms/build-table.js';
import { TermMatcher } from '../../core/terms/matcher.js';
import { TermTable } from '../../core/terms/term-table.js';
import { Learner } from '../../core/training/learner.js';
import { multiTarget } from '../../plugins/loss/multi-target.js';
import { hooksOf, trieFrom } from './models.js';

/** Document `d` has the tokens `texts[d]`. */
export async function termTableOf(texts, trie) {
  return TermTable.of(
    await buildTermTable(
      [...texts.keys()],
      texts.map((text) => [Uint32Array.from(text)]),
      trie,
    ),
  );
}

/** Seeded documents with two identifiers and one query each. */
export function smallCourse({ documents = 6, queryTokens = 5, identifierTokens = 2 } = {}) {
  const random = createRandom(5);
  const tokens = (count) => Array.from({ length: count }, () => 10 + Math.floor(random() * 500));
  const built = trieFrom(
    Array.from({ length: 2 * documents }, (_, i) => [
      i >> 1,
      [10 + (i >> 2), 10 + (i & 3), ...tokens(identifierTokens - 2), 1],
    ]),
  );
  const batch = Array.from({ length: documents }, (_, document) => ({
    query: [...tokens(queryTokens - (document % 3)), 1],
    targets: [0.6, 0.4].map((weight, i) => ({ leaf: built.leaves[2 * document + i], weight })),
  }));
  return { ...built, batch };
}

/** The same with term matches, where each document holds its query's first token. */
export async function withMatches(course) {
  const terms = new TermMatcher(
    await termTableOf(
      course.batch.map(({ query }) => query.slice(0, 1)),
      course.content,
    ),
  );
  const match = (query) => terms.match(query);
  return {
    ...course,
    match,
    batch: course.batch.map((example) => ({ ...example, matches: match(example.query) })),
  };
}

export function learnerOn(workspace, recipe, { trie }, options = {}) {
  const loss = hooksOf(multiTarget()).loss.call();
  return Learner.create({ recipe, trie, loss, workspace, precision: 'float32', seed: 0, ...options });
}

export async function takeSteps(learner, { batch }, count) {
  const steps = [];
  while (steps.length < count) steps.push(await learner.step(batch, 0.3));
  return steps;
}

export function expectSameSteps(actual, expected, tolerance = 2e-3) {
  expect(actual).to.have.length(expected.length);
  actual.forEach(({ loss, gradientNorm }, step) => {
    expect(loss / expected[step].loss).to.be.closeTo(1, tolerance);
    expect(gradientNorm / expected[step].gradientNorm).to.be.closeTo(1, tolerance);
  });
}
