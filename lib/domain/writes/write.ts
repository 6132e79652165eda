/** A row of the table of writes. Every intent of a write or an idempotent call has one, and all of it follows from the log. */
import { z } from 'zod';
import type { RunHead } from '@/lib/domain/driving/run-record';
import { failureOf, type ToolIntent } from '@/lib/domain/log/events';
import { denominationOf, moneyOf, stakeOf } from '@/lib/domain/tools/money';
import type { ConsoleTable } from '@/lib/domain/tools/tool';
import { clip } from '@/lib/json/clip';
import { fingerprint } from '@/lib/json/hash';
import { readTyped } from '@/lib/json/typed';
import { type Json, member, plainText, stringOf } from '@/lib/json/value';
import { type Identity, type IdentityRules, identify } from './identity';
import type { WriteOutcome } from './outcome';

/** Where in a loop a call is made. A pass that is tried again has the same ids and lane, and a higher try. */
export const loopPass = z.object({
  /** Each pass that encloses the call, outermost first, with its try from 0. */
  tries: z.array(
    z
      .custom<Json>()
      .transform((pair): [string, number] => JSON.parse(pair.text))
      .pipe(z.tuple([z.string(), z.int()])),
  ),
  /** Names the sequence of steps that the call is in: the task itself, or one of its branches. */
  lane: z.string(),
});
export type PassTries = z.output<typeof loopPass>['tries'];

export interface Write extends Identity {
  runId: string;
  seq: number;
  project: string;
  /** The run at the top of its family. */
  family: string;
  tool: string;
  toolVersion?: string;
  effect: 'write' | 'idempotent';
  /**
   * Its place among the writes of its identity, from 0, if it was ruled on with other runs' writes in view. No two can
   * take one place, which is how a race is decided.
   */
  nth?: number;
  tries?: PassTries;
  /** A digest of the family, the tool and the pass's lane. */
  lane?: string;
  /** The idempotency key that the provider is given. */
  key?: string;
  /** In major units, as exact decimal text. */
  amount?: string;
  currency?: string;
  providerId?: string;
  outcome: WriteOutcome;
  at: number;
  settledAt?: number;
  /** The person who settled it, if one did. */
  settledBy?: string;
  /** When a person let it be sent. They had seen every earlier write, so none of those holds it again. */
  releasedAt?: number;
  /** The write whose result it was given. */
  copyRun?: string;
  copySeq?: number;
  /** Someone has called its outcome or its release into question, so it is neither copied nor sent unasked. */
  disputed?: boolean;
  /** The id of the latest note that corrects it. */
  correction?: string;
}

/** Whether it is made in a loop pass that is being tried again. */
export const isInRetriedPass = ({ tries = [] }: Write): boolean => tries.some(([, nth]) => nth > 0);

/** Text as a column can hold it. */
const storable = (text: string): string => clip(text, 1200).toWellFormed().replaceAll('\0', '\uFFFD');

/** Steps that were recorded with no pass still name theirs in their id, such as `pay@1#0`. */
function passOf(extra: Json | undefined): z.output<typeof loopPass> | undefined {
  const given = member(extra, 'pass');
  const read = given && readTyped(loopPass, given);
  if (read && !read.problems) return read.data;
  const [, lane, id] = /^((.+?@\d+)(?:#.*\/)?)/.exec(stringOf(member(extra, 'step')) ?? '') ?? [];
  return lane && id ? { tries: [[id, 0]], lane } : undefined;
}

/** The key that an agent file took from the input. A log from Salvor shows it only in the idempotency key. */
export function agentKeyOf({ tool, idempotency_key: key, drydock }: ToolIntent): string | undefined {
  return stringOf(member(drydock, 'key')) ?? (key?.startsWith(`${tool}:`) ? key.slice(tool.length + 1) : undefined);
}

/** The runs that a write belongs with. */
export interface Kinship {
  runId: string;
  project: string;
  family: string;
  /** The family's own root. For a fork it is the run first forked from, and for a run inside a tool the outermost one. */
  lineage: string;
}

export function kinshipOf({
  id: runId,
  project,
  head,
}: {
  id: string;
  project: string;
  head: RunHead | undefined;
}): Kinship {
  const family = head?.parent?.root ?? runId;
  const { forkedFrom, inside } = head ?? {};
  return { runId, project, family, lineage: forkedFrom?.lineage ?? forkedFrom?.run ?? inside ?? family };
}

/** The row of a write that is about to be sent. `tool` is the declaration that it is made under. */
export function writeOf(
  intent: ToolIntent,
  { runId, project, family, lineage }: Kinship,
  tool: IdentityRules & { version?: string },
  at: number,
): Write {
  const { seq, input, idempotency_key: key } = intent;
  const table = tool.console?.money;
  const money = moneyOf(stakeOf(table, input), denominationOf(table, input));
  const pass = passOf(intent.drydock);
  return {
    runId,
    seq,
    project,
    family,
    tool: storable(intent.tool),
    toolVersion: tool.version,
    effect: intent.effect === 'write' ? 'write' : 'idempotent',
    ...identify(tool, input, { project, lineage }, agentKeyOf(intent)),
    tries: pass?.tries.map(([id, nth]) => [fingerprint(JSON.stringify(id)), nth]),
    lane: pass && fingerprint(JSON.stringify([family, intent.tool, pass.lane])),
    key: key === null ? undefined : storable(key),
    amount: money?.amount,
    currency: money?.currency,
    outcome: 'unknown',
    at: Math.floor(at),
  };
}

export function providerIdOf(table: ConsoleTable | undefined, result: Json): string | undefined {
  const id = table?.provider_id === undefined ? undefined : member(result, table.provider_id);
  return id && id.type !== 'null' && failureOf(result) === undefined ? storable(plainText(id)) : undefined;
}
