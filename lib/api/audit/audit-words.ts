/** Findings, verifications, imports and actions in words, the same in the console and in a terminal. */
import { humanize } from '@/lib/domain/text';
import type { Finding, ImportReport, Verification } from './audit-answers';

export function findingWords({ runId, seq, action, problem }: Finding): string {
  const place = [
    runId && `run ${runId}`,
    seq !== undefined && `seq ${seq}`,
    action !== undefined && `action ${action}`,
  ];
  return [place.filter(Boolean).join(', '), problem].filter(Boolean).join(': ');
}

const many = (count: number, one: string): string => `${count.toLocaleString('en-US')} ${one}${count === 1 ? '' : 's'}`;

/** A verification in words that claim no more than was checked. */
export function verificationWords(
  result: Verification,
  time: (at: number) => string,
): { title: string; details: string[] } {
  const { verdict, runs, events, actions, erased, masked, checkpoints, findingCount, findings } = result;
  const { vouched = 0, statements = 0 } = result;
  const intact = vouched > 0 ? 'Intact, with masked values' : 'Intact';
  const [first, last] = [checkpoints[0], checkpoints.at(-1)];
  const titles = {
    intact:
      last === undefined
        ? `${intact}, by its own hashes${vouched > 0 ? ' and signatures' : ''} only`
        : `${intact}: unchanged since the checkpoint of ${time(last)}`,
    broken: `Broken: ${many(findingCount, 'problem')}${findingCount > findings.length ? `, of which ${findings.length} are listed` : ''}`,
    not_checked: 'Not checked in full: masked values cannot be hashed again',
  };
  const details = [
    `Checked ${many(runs, 'run')}, ${many(events, 'event')} and ${many(actions, 'action')}.`,
    erased > 0 && `Erased, as the action log records: ${many(erased, 'run')}.`,
    statements > 0 && `Compared ${many(statements, 'statement')} by people with the action log.`,
    vouched > 0 &&
      `Masked text cannot be hashed again, so for ${many(vouched, 'line')} the proof is the server’s signature: that the original matched its hash at export, and that this is what the server showed in its place. An operator can export the originals.`,
    verdict === 'not_checked' &&
      `This bundle does not sign its masked lines (runs that have any: ${masked.toLocaleString('en-US')}). Export it again.`,
    first === undefined &&
      'There is no signed checkpoint, so a run that was rewritten whole or deleted would not show.',
    first !== undefined &&
      first !== last &&
      `Compared with ${many(checkpoints.length, 'checkpoint')}, back to ${time(first)}.`,
    verdict === 'intact' && 'This does not show that an operator was right, or that a provider paid.',
  ];
  return { title: titles[verdict], details: details.filter((line) => line !== false) };
}

export function importWords({
  format,
  chained,
  added,
  extended,
  unchanged,
  erased,
  events,
  failedCount,
}: ImportReport): string[] {
  const counts = { extended, 'already here': unchanged, 'erased at the source': erased, 'not imported': failedCount };
  const others = Object.entries(counts).flatMap(([what, count]) =>
    count > 0 ? `${count.toLocaleString('en-US')} ${what}` : [],
  );
  return [
    `${[`${many(added, 'run')} added`, ...others].join(', ')}. ${many(events, 'new event')}.`,
    `${format}: ${chained ? 'each run was checked against its hashes' : 'it has no hashes to check, so they were made from its text'}.`,
  ];
}

const ACTION_WORDS: Record<string, string> = {
  'run.resolve': 'Resolved a call in',
  'hold.decide': 'Decided about a held write in',
  'run.answer': 'Answered',
  'run.resume': 'Resumed',
  'run.retry': 'Asked workers to try again with',
  'run.finish': 'Finished',
  'run.abandon': 'Abandoned',
  'run.reveal': 'Revealed masked values in',
  'tool.pause': 'Paused a tool',
  'tool.resume': 'Resumed a tool',
  'run.erase': 'Erased',
  'words.erase': 'Erased reasons and searches',
  'person.find': 'Looked for a person’s data',
  'run.fork': 'Forked',
  'resolve.propose': 'Asked for approval in',
  'resolve.reject': 'Rejected a resolution in',
  'case.note': 'Left a note on',
  'case.correction': 'Corrected a write in',
  'case.assign': 'Reassigned',
  'session.sign_in': 'Signed in',
  'session.sign_out': 'Signed out',
  'session.refused': 'Was refused sign-in',
  'user.join': 'Joined',
  'user.change_role': 'Changed a person’s role',
  'user.change_projects': 'Changed a person’s projects',
  'user.link_sso': 'Moved to single sign-on',
  'user.sign_out': 'Signed a person out everywhere',
  'user.disable': 'Disabled a person',
  'user.enable': 'Enabled a person',
  'user.reset_link': 'Made a password reset link',
  'user.change_password': 'Changed their password',
  'invitation.create': 'Invited a person',
  'invitation.withdraw': 'Withdrew an invitation',
  'token.create': 'Made a token',
  'token.revoke': 'Revoked a token',
  'endpoint.add': 'Added an alert endpoint',
  'endpoint.remove': 'Removed an alert endpoint',
  'batch.confirm': 'Confirmed a batch',
  'batch.retry': 'Retried a batch',
  'tools.change': 'Changed the tool declarations',
  'masking.change': 'Changed the masked fields',
  'retention.change': 'Changed a retention policy',
  'statement.reconcile': 'Reconciled a statement',
  'statement.explain': 'Explained a statement’s exception',
  'import.start': 'Began an import',
  'import.end': 'Ended an import',
  'store.backup': 'Began a backup',
  'store.restore': 'Restored the store from a backup',
  'audit.freeze': 'Froze population',
  'audit.keep_amounts': 'Kept the amounts of an earlier population',
  'audit.verify': 'Verified history',
  'audit.checkpoint': 'Signed a checkpoint',
  'import.settlement': 'Imported a write settled by hand in',
};

/** `export.bundle` is "Export: bundle", unless it has words of its own. A run's name may follow. */
export function actionWords(action: string): string {
  return ACTION_WORDS[action] ?? humanize(action.replace('.', ': '));
}
