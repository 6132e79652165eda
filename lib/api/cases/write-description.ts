/** All that is told of a write wherever it appears, so that no screen tells only a part. */
import { z } from 'zod';
import { keysOf } from '@/lib/api/vocabulary';
import { STANDING_WORDS } from '@/lib/domain/runs/write-standing';
import { note } from './signatures';

const place = z.object({ runId: z.string(), seq: z.number() });

export const writeDescription = place.extend({
  runName: z.string(),
  at: z.number(),
  summary: z.string(),
  /** At stake, as people read it. */
  money: z.string().optional(),
  standing: keysOf(STANDING_WORDS),
  /** The person who settled it, if one did. */
  settledBy: z.string().optional(),
  /** The latest correction of it, or of the write whose result it was given. */
  correction: note.optional(),
  /** The write whose result it was given. */
  copyOf: place.optional(),
  /** The tries before and after it under its key, by their positions in its run. */
  retryOf: z.number().optional(),
  retriedAt: z.number().optional(),
});
export type WriteDescription = z.infer<typeof writeDescription>;
