import { hashJson } from '@/lib/json/hash';
import { toJson } from '@/lib/json/print';

/** The idempotency key of a call that has one of its own, from its position. */
export function positionalKey(tool: string, run: string, seq: number): string {
  return hashJson(toJson({ run, tool, seq }));
}
