/** `reconcile`: uploads a provider's statement. It exits with 0 if all agrees, 1 with exceptions, and 2 if nothing was compared. */

import { createReadStream, statSync } from 'node:fs';
import { basename } from 'node:path';
import { statementPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import {
  exceptionCount,
  footnotes,
  moneyWords,
  nettedWords,
  outcomeWords,
  periodWords,
  remarkWords,
  verdictWords,
} from '@/lib/api/statements/statement-words';
import type { ExceptionView, Reconciled } from '@/lib/api/statements/statements';
import { formatCount } from '@/lib/domain/counts';
import { LIMITS } from '@/lib/domain/limits';
import { FIELDS, FORMAT_WORDS } from '@/lib/domain/statements/layouts';
import { RESULT_WORDS } from '@/lib/domain/statements/results';
import type { Sides } from '@/lib/domain/statements/tally';
import type { Remote } from '@/lib/sdk/http';
import { Mistyped } from './arguments';
import { asLines, withProgressLine } from './progress';
import { get, remoteFromEnvironment, send } from './remote';
import { table, writeResult } from './terminal';

type Choice = 'from' | 'to' | 'zone' | 'project' | 'sheet' | 'kind' | 'decimal' | 'dates' | 'payments';
export type ReconcileFlags = Partial<Record<Choice, string>> & { tool: string; map?: string[] };

const LISTED = 50;

function columnsOf(map: string[]): Record<string, string | undefined> {
  return Object.fromEntries(
    map.map((given) => {
      const [, field, column] = /^(\w+)=(.+)$/.exec(given) ?? [];
      if (FIELDS.some((known) => known === field)) return [`${field}_column`, column];
      throw new Mistyped(`--map takes FIELD=COLUMN, where FIELD is one of ${FIELDS.join(', ')}`);
    }),
  );
}

export async function uploadStatement(
  remote: Remote,
  path: string,
  { map = [], ...flags }: ReconcileFlags,
): Promise<Reconciled> {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file?.isFile()) throw new Mistyped(`${path} is not a file`);
  if (file.size > LIMITS.statement.bytes)
    throw new Mistyped(`${path} is over the limit of ${LIMITS.statement.bytes} bytes`);
  const address = statementPaths.load({ ...flags, ...columnsOf(map), name: basename(path) });
  const answer = await send(remote, address, createReadStream(path), { 'content-type': 'application/octet-stream' });
  return withProgressLine('Reconciling:', answer);
}

async function exceptionsOf(remote: Remote, id: string, most: number): Promise<ExceptionView[]> {
  const all: ExceptionView[] = [];
  for (let after: number | undefined = 0; after !== undefined && all.length < most; ) {
    const page: { exceptions: ExceptionView[]; next?: number } = await get(
      remote,
      statementPaths.exceptions(id, { after, limit: Math.min(most, 250) }),
    );
    all.push(...page.exceptions);
    after = page.next;
  }
  return all;
}

function tieOut({ currency, results, ...total }: Reconciled['currencies'][number]): string {
  const money = (amount: string): string => moneyWords({ amount, currency });
  const row = (label: string, { statement, recorded, difference }: Sides): string[] => [
    label,
    ...[statement, recorded].flatMap((sum) => [formatCount(sum.count), money(sum.amount)]),
    money(difference),
  ];
  const sums = table([
    [currency, 'Rows', 'On the statement', 'Writes', 'Recorded as done', 'Difference'],
    ...results.map((one) => row(RESULT_WORDS[one.result], one)),
    row('Total', total),
  ]);
  const notes = results.flatMap(({ result, nets }) =>
    nets ? `${RESULT_WORDS[result]}: ${nettedWords(nets, currency)}` : [],
  );
  return notes.length > 0 ? sums + asLines(notes) : sums;
}

function exceptionLine(exception: ExceptionView): string {
  const { result, payment, write, explanation } = exception;
  const sides = [
    payment && `row ${payment.row}, ${payment.id ?? payment.reference}, ${moneyWords(payment)}`,
    write && `run ${write.runId} seq ${write.seq}, ${moneyWords(write)}, ${outcomeWords(write.outcome)}`,
  ];
  const notes = [...remarkWords(exception), ...(explanation ? [`Explained by ${explanation.by}.`] : [])];
  return [`${RESULT_WORDS[result]}: ${sides.filter(Boolean).join('; ')}.`, ...notes].join(' ');
}

function report(remote: Remote, view: Reconciled, exceptions: ExceptionView[]): string {
  const unlisted = exceptionCount(view) - exceptions.length;
  return [
    asLines([`${verdictWords(view)}.`, `${FORMAT_WORDS[view.format]}, against ${view.tool}, ${periodWords(view)}.`]),
    ...view.currencies.map(tieOut),
    asLines([
      ...exceptions.map(exceptionLine),
      unlisted > 0 && `And ${formatCount(unlisted)} more, which --json lists.`,
    ]),
    asLines([
      ...footnotes(view),
      view.repeated && 'It was loaded before with the same results, so nothing was added.',
      remote.url + paths.statement(view.id),
    ]),
  ]
    .filter(Boolean)
    .join('\n');
}

export async function reconcile(path: string, { json, ...flags }: ReconcileFlags & { json?: boolean }): Promise<void> {
  const remote = remoteFromEnvironment();
  try {
    const view = await uploadStatement(remote, path, flags);
    const exceptions = await exceptionsOf(remote, view.id, json ? Number.POSITIVE_INFINITY : LISTED);
    await writeResult(json, { ...view, exceptions }, json ? '' : report(remote, view, exceptions));
    process.exitCode = exceptionCount(view) > 0 ? 1 : 0;
  } catch (error) {
    // 1 means that there are exceptions, so no failure may exit with it.
    throw new Mistyped((error as Error).message);
  }
}
