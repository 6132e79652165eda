import { and, type Column, eq, type SQL } from 'drizzle-orm';
import type { EventNote } from '@/lib/domain/log/event-note';
import type { Envelope } from '@/lib/domain/log/events';

export interface Place {
  runId: string;
  seq: number;
}

export const placeKey = ({ runId, seq }: Place): string => `${runId}/${seq}`;

export interface Recorded {
  envelope: Envelope;
  note: EventNote;
}

export function isAt(table: { runId: Column; seq: Column }, { runId, seq }: Place): SQL | undefined {
  return and(eq(table.runId, runId), eq(table.seq, seq));
}
