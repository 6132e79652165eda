/** Compares the notes, receipts, proposals, owners and override reviews of runs with the actions that made them. */
import { and, eq, gt, isNotNull, lte, type SQL } from 'drizzle-orm';
import type { PgColumn } from 'drizzle-orm/pg-core';
import type { Actor } from '@/lib/domain/access/roles';
import { compareStatements, type Discrepancy, type Logged, type Said, whoIs } from '@/lib/domain/cases/statements';
import { ERASED } from '@/lib/domain/log/event-content';
import { Refusal } from '@/lib/domain/refusal';
import { sha256 } from '@/lib/json/hash';
import { reviews } from '@/lib/server/features/driving/tables';
import { type Entry, readEntry } from '@/lib/server/ledger/actions/read-actions';
import { actions } from '@/lib/server/ledger/actions/tables';
import { markBroken } from '@/lib/server/ledger/integrity/intact';
import type { Database, Transaction } from '@/lib/server/platform/db/database';
import { notes, owners, proposals, resolutions } from './tables';

interface Detail extends Record<string, unknown> {
  said_at?: string;
  proposed_by?: Actor;
}

export interface Compared {
  count: number;
  discrepancies: Discrepancy[];
}

type OfRuns = (runId: PgColumn) => SQL | undefined;

const [RECEIPT, PROPOSAL, OWNER, OVERRIDE] = [
  'a receipt',
  'a request for approval',
  'an owner',
  'the review of an override',
];
const DECISIONS = ['run.resolve', 'run.answer', 'hold.decide'];
const NOTE_WORDS: Record<string, string> = {
  correction: 'a correction',
  rejection: 'a rejection',
  reviewed: 'a review',
};
const noteWords = (kind: string): string => NOTE_WORDS[kind] ?? 'a note';

const ACTIONS_PER_READ = 500;

/** What the tables should hold after these actions, which come oldest first. */
function loggedIn(entries: readonly Entry<Detail>[]): Logged[] {
  const kept: Logged[] = [];
  // A place has at most one of each of these, and a later action ends it.
  const current = new Map<string, Logged>();
  for (const { action, actor, at, run_id: runId, seq, detail } of entries) {
    const time = { at: Date.parse(detail.said_at ?? at), exact: detail.said_at !== undefined };
    const said = (what: string, ...facts: unknown[]): Logged => ({ what, runId, seq, facts, ...time });
    const slot = (what: string): string => `${what} ${runId}/${seq}`;
    const { verdict, evidence, proposed_by: proposer } = detail;
    if (DECISIONS.includes(action)) {
      const people = [whoIs(proposer ?? actor), whoIs(proposer && actor)];
      kept.push(said(RECEIPT, verdict, detail.route, people, evidence, detail.override_reason, detail.took_over));
      current.delete(slot(PROPOSAL));
      if (detail.overridden) current.set(slot(OVERRIDE), { ...said(OVERRIDE), at: undefined });
    } else if (action === 'resolve.propose') {
      current.set(slot(PROPOSAL), said(PROPOSAL, verdict, whoIs(actor), evidence, detail.output_sha256));
    } else if (action === 'resolve.reject') {
      kept.push(said(noteWords('rejection'), 'rejection', whoIs(actor), detail.reason ?? ERASED));
      current.delete(slot(PROPOSAL));
    } else if (action === 'case.assign') {
      if (detail.to === undefined) current.delete(slot(OWNER));
      else current.set(slot(OWNER), { ...said(OWNER, detail.to), at: undefined });
    } else if (action.startsWith('case.')) {
      const kind = action.slice('case.'.length);
      kept.push(said(noteWords(kind), kind, whoIs(actor), detail.text ?? ERASED));
      if (kind === 'reviewed') current.delete(slot(OVERRIDE));
    }
  }
  const erased = new Set(entries.flatMap(({ action, run_id }) => (action === 'run.erase' ? [run_id] : [])));
  return [...kept, ...[...current.values()].filter(({ what, runId }) => what !== PROPOSAL || !erased.has(runId))];
}

async function shownIn(tx: Transaction, of: OfRuns): Promise<Said[]> {
  const said = (what: string, { runId, seq, at }: Omit<Said, 'what' | 'facts'>, ...facts: unknown[]): Said => ({
    what,
    runId,
    seq,
    at,
    facts,
  });
  const isPending = and(of(proposals.runId), eq(proposals.status, 'pending'));
  const isOverride = and(of(reviews.runId), eq(reviews.kind, 'override'));
  return [
    ...(await tx.select().from(resolutions).where(of(resolutions.runId))).map((row) => {
      const people = [whoIs(row.actor), whoIs(row.approver)];
      return said(RECEIPT, row, row.verdict, row.route, people, row.evidence, row.overrideReason, row.tookOver);
    }),
    ...(await tx.select().from(notes).where(of(notes.runId))).map((row) =>
      said(noteWords(row.kind), row, row.kind, whoIs(row.actor), row.text),
    ),
    ...(await tx.select().from(proposals).where(isPending)).map((row) =>
      said(PROPOSAL, row, row.verdict, whoIs(row.actor), row.evidence, sha256(row.output)),
    ),
    ...(await tx.select().from(owners).where(of(owners.runId))).map((row) => said(OWNER, row, row.name)),
    ...(await tx.select().from(reviews).where(isOverride)).flatMap((row) =>
      row.closedAt === null ? said(OVERRIDE, row) : [],
    ),
  ];
}

/** In one snapshot, because a row and its action commit together. */
function compare({ db }: Database, of: OfRuns): Promise<Compared> {
  return db.transaction(
    async (tx) => {
      const rows = await tx.select().from(actions).where(of(actions.runId)).orderBy(actions.position);
      const logged = loggedIn(rows.flatMap((row) => readEntry<Detail>(row) ?? []));
      // A review that is still open claims nothing. Only one that has gone unreviewed does.
      const due = new Set(logged.filter(({ what }) => what === OVERRIDE).map(({ runId, seq }) => `${runId}/${seq}`));
      const shown = (await shownIn(tx, of)).filter(
        ({ what, runId, seq }) => what !== OVERRIDE || due.has(`${runId}/${seq}`),
      );
      return { count: shown.length, discrepancies: compareStatements(logged, shown) };
    },
    { isolationLevel: 'repeatable read', accessMode: 'read only' },
  );
}

/** Every run's, a stretch of ids at a time. The stretches leave no gap, so a row with no action at all is found too. */
export async function* checkStatements(database: Database): AsyncGenerator<Compared> {
  for (let after: string | undefined; ; ) {
    const above: OfRuns = (id) => (after === undefined ? isNotNull(id) : gt(id, after));
    const [last] = await database.db
      .select({ id: actions.runId })
      .from(actions)
      .where(above(actions.runId))
      .orderBy(actions.runId)
      .offset(ACTIONS_PER_READ)
      .limit(1);
    yield await compare(database, (id) => and(above(id), last && lte(id, last.id)));
    if (!last?.id) return;
    after = last.id;
  }
}

/** Approving a forged request would put it on the chain under two real names. */
export async function requireTrueStatements(database: Database, runId: string): Promise<void> {
  const [found] = (await compare(database, (id) => eq(id, runId))).discrepancies;
  if (!found) return;
  await markBroken(database, runId, found);
  throw new Refusal(
    'wrong_state',
    `This run’s history is broken at seq ${found.seq}: ${found.problem}. Nothing was recorded.`,
  );
}
