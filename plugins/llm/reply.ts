import type { ChatCompletion } from 'openai/resources';
import { LlmFailure } from './transport.js';

/** The SDK passes on whatever a server sends with status 200, so any field may be missing. */
export type Completion = Partial<ChatCompletion> | null | undefined;

const END_OF_THINKING = '</think>';

export function unusable(problem: string): LlmFailure {
  return new LlmFailure(`the model's reply ${problem}`, true, 'now');
}

/** The JSON value in a completion, after any thinking and inside any code fence. */
export function replyValue(completion: Completion): unknown {
  const choice = completion?.choices?.[0];
  if (choice?.finish_reason === 'length') throw unusable('was truncated');
  const content = choice?.message?.content;
  if (typeof content !== 'string') throw unusable('held no text');
  // A document may itself mention the tag, so the reply is first read whole, then after the first and last tag.
  const tagEnds = [content.indexOf(END_OF_THINKING), content.lastIndexOf(END_OF_THINKING)]
    .filter((at) => at >= 0)
    .map((at) => at + END_OF_THINKING.length);
  for (const start of [0, ...tagEnds]) {
    const answer = content.slice(start).trim();
    try {
      return JSON.parse(answer.replace(/^```(?:json)?|```$/g, ''));
    } catch {
      continue;
    }
  }
  throw unusable('was not JSON');
}
