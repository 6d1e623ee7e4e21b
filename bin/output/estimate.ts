import type { Estimate } from '../../index.js';
import { count, duration } from './format.js';

/** Two significant digits, which is more than an estimate knows. */
const about = (amount: number): number => Number(amount.toPrecision(2));

export function estimateLines({ passages, llm, steps, trainingHours, assumptions }: Estimate): string[] {
  const time =
    trainingHours < 2 ? duration(about(trainingHours * 3600)) : count(about(trainingHours), 'hour');
  const tokens = `${count(about(llm.promptTokens), 'prompt token')} and ${count(about(llm.completionTokens), 'completion token')}`;
  return [
    `Estimate: about ${count(about(passages), 'passage')}, and ${count(about(steps), 'step')} of training in ${time}.`,
    ...(llm.requests > 0 ? [`LLM: about ${tokens} in ${count(about(llm.requests), 'request')}.`] : []),
    'It assumes:',
    ...assumptions.map((assumption) => `- ${assumption}`),
  ];
}
