/** `erase`: one run, a person's data, or every run past an age. Without `--yes` it only says what it would erase. */

import type { Readable } from 'node:stream';
import { auditPaths } from '@/lib/api/addresses';
import { findingWords } from '@/lib/api/audit/audit-words';
import { personChoice } from '@/lib/api/erasure/person-choice';
import type { ErasureReport, PersonsData } from '@/lib/api/erasure/routes';
import { countOf, formatCount } from '@/lib/domain/counts';
import type { Remote } from '@/lib/sdk/http';
import { Mistyped } from './arguments';
import { asLines, withProgressLine } from './progress';
import { ask, findRunId, get, remoteFromEnvironment, send } from './remote';
import { utcSeconds, write } from './terminal';

interface Flags {
  olderThan?: string;
  person?: string[];
  keep?: string[];
  reason?: string;
  yes?: boolean;
}

/** Gives the reason. */
function confirmed({ yes, reason }: Flags, what: string): string {
  if (!yes) throw new Mistyped(`this would erase ${what} for good. Add ${reason ? '' : '--reason and '}--yes to do it`);
  if (!reason) throw new Mistyped('say why, with --reason');
  return reason;
}

async function report(answer: Readable): Promise<void> {
  const { erased, texts, refused } = await withProgressLine<ErasureReport>('Erasing:', answer);
  const lines = [
    `Runs erased: ${formatCount(erased)}.`,
    ...(texts ? [`Reasons, filters and statement rows erased: ${formatCount(texts)}.`] : []),
  ];
  await write(asLines([...lines, ...refused.map((finding) => `Not erased: ${findingWords(finding)}`)]));
  if (refused.length > 0) process.exitCode = 1;
}

async function eraseRun(remote: Remote, given: string, flags: Flags): Promise<void> {
  const id = await findRunId(remote, given);
  const { family, copies, someCopies } = await get(remote, auditPaths.erasurePlan(id));
  const holders = `${someCopies.map(({ id }) => id).join(', ')}${copies > someCopies.length ? ` and ${formatCount(copies - someCopies.length)} more` : ''}`;
  const what = [
    `run ${id}`,
    family > 1 && `the rest of its workflow (${formatCount(family)} runs)`,
    copies > 0 && `the runs that hold a copy of part of it (${holders})`,
  ]
    .filter(Boolean)
    .join(' and ');
  await ask(remote, auditPaths.eraseRun(id), JSON.stringify({ reason: confirmed(flags, what) }));
  console.log(`Erased ${what}.`);
}

async function erasePerson(remote: Remote, identifiers: string[], flags: Flags): Promise<void> {
  const keep = await Promise.all((flags.keep ?? []).map((given) => findRunId(remote, given)));
  const search = await send(remote, auditPaths.findPerson(), JSON.stringify({ identifiers }));
  const found = await withProgressLine<PersonsData>('Events read:', search);
  const runs = found.runs.filter(({ id }) => !keep.includes(id));
  if (runs.length + found.texts === 0) return console.log('Nothing holds that.');
  const { chosen, what } = personChoice(found, keep);
  const lines = runs.map(({ id, project, name, state, foundAs, blocked, takes }) =>
    [
      id,
      project,
      state,
      name,
      !chosen.has(id) && `stays (${blocked ? 'it or a related run is not done' : 'a related run is kept'})`,
      `holds ${foundAs}`,
      chosen.has(id) && takes > 0 && `with ${formatCount(takes)} related`,
    ]
      .filter(Boolean)
      .join('  '),
  );
  await write(asLines(lines));
  const reason = confirmed(flags, what || countOf(0, 'run'));
  // Those that stay are asked for too, so that the report says why each was left.
  const body = { identifiers, runs: runs.map(({ id }) => id), keep, reason };
  await report(await send(remote, auditPaths.erasePerson(), JSON.stringify(body)));
}

async function eraseOld(remote: Remote, flags: Flags): Promise<void> {
  const { before, count: due } = await get(remote, auditPaths.erasure({ days: flags.olderThan }));
  const reason = confirmed(flags, `${countOf(due, 'run')} that closed before ${utcSeconds(before)}`);
  await report(await send(remote, auditPaths.erasure(), JSON.stringify({ before, reason })));
}

export function erase(given: string | undefined, flags: Flags): Promise<void> {
  if ([given, flags.person, flags.olderThan].filter((way) => way !== undefined).length !== 1)
    throw new Mistyped('name one run, or give --person or --older-than');
  if (flags.keep && !flags.person) throw new Mistyped('--keep goes with --person');
  const remote = remoteFromEnvironment();
  if (given !== undefined) return eraseRun(remote, given, flags);
  return flags.person ? erasePerson(remote, flags.person, flags) : eraseOld(remote, flags);
}
