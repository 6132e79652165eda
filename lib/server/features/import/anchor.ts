/** Salvor's anchor file: the length and hash that each run had when it was taken. */
import { z } from 'zod';
import { LIMITS } from '@/lib/domain/limits';
import { readFields } from '@/lib/domain/log/envelope';
import { runId } from '@/lib/domain/log/event-schema';
import { Refusal } from '@/lib/domain/refusal';
import { JsonError, tryParseJson } from '@/lib/json/parse';

export type Anchor = Map<string, { len: number; hash: string }>;

const anchorFile = z.object({
  anchor: z.literal('salvor.anchor.v1'),
  chain: z.literal('salvor.chain.v1'),
  runs: z.array(
    z.object({ run: runId, len: z.number().min(1), hash: z.string().regex(/^[0-9a-f]{64}$/, 'must be a SHA-256') }),
  ),
});

export function readAnchor(text: string): Anchor {
  const value = tryParseJson(text, undefined, LIMITS.anchor.values);
  if (value instanceof JsonError) throw new Refusal('bad_request', `The anchor is not JSON: ${value.message}.`);
  const { runs } = readFields(anchorFile, value, 'The anchor');
  const anchor: Anchor = new Map(runs.map(({ run, ...head }) => [run, head]));
  if (anchor.size < runs.length) throw new Refusal('bad_request', 'The anchor names one run twice.');
  return anchor;
}
