/** The lines of a bundle, in the order that they come. `docs/reference/bundle-format.md` is the specification. */
import { z } from 'zod';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { sha256 } from '@/lib/json/hash';
import { readLines } from '@/lib/server/platform/lines';

export const BUNDLE_FORMAT = 'drydock.bundle.v1';
export const MANIFEST_FORMAT = 'drydock.manifest.v1';

const line = <Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape> => z.object({ type: z.literal(type), ...shape });

const [text, count, flag] = [z.string(), z.int().min(0), z.literal(true).optional()];
const signature = text.optional();
const signed = { statement: text, signature: text };

const bundleLine = z.discriminatedUnion('type', [
  line('bundle', {
    format: z.literal(BUNDLE_FORMAT),
    complete: z.boolean(),
    public_key: text,
    signed_lines: flag,
    some_actions: flag,
  }),
  line('checkpoint', signed),
  line('heads', { text }),
  line('action', {
    previous: text.optional(),
    hash: text,
    entry: text,
    words: text.optional(),
    masked: flag,
    signature,
  }),
  line('run', { id: text, length: count, head: text, erased: flag, signature }),
  line('event', { seq: count, hash: text, envelope: text, masked: flag, signature }),
  line('manifest', signed),
]);

export type BundleLine = z.infer<typeof bundleLine>;
export type ActionLine = Extract<BundleLine, { type: 'action' }>;
export type RunLine = Extract<BundleLine, { type: 'run' }>;
export type EventLine = Extract<BundleLine, { type: 'event' }>;

const signedText = (...parts: (string | number)[]): string => ['drydock.line.v1', ...parts].join('\n');

/** What the `signature` of a line is over. None of these is JSON, so none can pass for a statement. */
export const SIGNED_TEXT = {
  run: ({ id, length, head, erased }: RunLine): string =>
    signedText('run', id, length, head, erased ? 'erased' : 'whole'),
  event: (runId: string, previous: string, { seq, hash, envelope }: EventLine): string =>
    signedText('event', runId, seq, previous, hash, sha256(envelope)),
  action: (previous: string, { hash, entry, words = '' }: Omit<ActionLine, 'type'>): string =>
    signedText('action', previous, hash, sha256(entry), sha256(words)),
};

export interface ManifestFacts {
  format: typeof MANIFEST_FORMAT;
  exported_at: string;
  exported_by: string;
  filter: object;
  runs: number;
  events: number;
  actions: number;
  masked: number;
  note?: string;
  /** Of every earlier line, each ended by a line feed. */
  sha256: string;
}

/** `line` is undefined where `source` is not a line of a bundle. Empty lines are passed over. */
export async function* readBundle(path: string): AsyncGenerator<{ source: string; line?: BundleLine }[]> {
  for await (const lines of readLines(path))
    yield lines
      .filter(Boolean)
      .map((source) => ({ source, line: unlessThrown(() => bundleLine.parse(JSON.parse(source))) }));
}
