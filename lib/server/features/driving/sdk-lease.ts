/** The SDK takes a lease, and is told what it needs to go on with few requests. */
import { type LeaseAnswer, type LeaseBody, leaseBody, type PagedLeaseAnswer } from '@/lib/api/driving/sdk';
import { fingerprint } from '@/lib/json/hash';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { readPage } from '@/lib/server/ledger/read-log';
import { parseText, readValue } from '@/lib/server/platform/http/body';
import { continueAttempt, type Driver, type Opened, openRun } from './lease';
import { openNamed } from './own-runs';

export async function takeLease(
  services: Kernel,
  { actor, runId }: Driver,
  { token, recordPrompts, continueAt, named, unlessWaiting, ...asked }: LeaseBody,
): Promise<{ answer: LeaseAnswer; opened?: Opened }> {
  const { leaseTtlMs } = services.config;
  const driver = { actor, runId, token };
  const leaseMs = Math.min(asked.leaseMs ?? leaseTtlMs, leaseTtlMs);
  const terms = { recordPrompts, sdk: { leaseMs } };
  if (continueAt !== undefined) {
    await continueAttempt(services, driver, terms, continueAt);
    return { answer: { leaseMs } };
  }
  const head = asked.head === undefined ? undefined : readValue('head', asked.head);
  const open = (id: string): Promise<Opened> =>
    openRun(services, { ...driver, runId: id }, terms, { head, named, unlessWaiting });
  const opened = await (named ? openNamed(services, driver, open) : open(runId));
  return { answer: { leaseMs, run: opened.runId === runId ? undefined : opened.runId }, opened };
}

/** Undefined if the SDK has them already. */
function declarationsFor({ tools }: Kernel, known: string | undefined): PagedLeaseAnswer['declarations'] {
  const all = tools.list();
  const digest = fingerprint(all.map(({ version }) => version).join());
  return digest === known
    ? undefined
    : { digest, sources: Object.fromEntries(all.map(({ name, source }) => [name, source])) };
}

export async function takePagedLease(services: Kernel, driver: Driver, body: string): Promise<PagedLeaseAnswer> {
  const asked = parseText(body, leaseBody);
  const { answer, opened } = await takeLease(services, driver, asked);
  if (!opened) return { ...answer, length: 0, first: [] };
  const { runId, length, ahead, prompts } = opened;
  const read = async (from: number, before: number): Promise<string[]> =>
    from < before
      ? (await readPage(services.database, runId, from, before, 'stored')).map(([envelope]) => envelope)
      : [];
  const first = await read(0, Math.min(length, asked.firstEvents ?? length));
  const [last] = await read(Math.max(first.length, length - 1), length);
  return {
    ...answer,
    ahead,
    prompts,
    length,
    first,
    last,
    declarations: declarationsFor(services, asked.declarations),
  };
}
