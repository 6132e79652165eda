/** One run as a file: Salvor's `history --json`, or a report to print. */

import { html, raw } from 'hono/html';
import type { Finding } from '@/lib/api/audit/audit-answers';
import { actionWords } from '@/lib/api/audit/audit-words';
import { contentOf } from '@/lib/domain/log/event-content';
import { replyProse } from '@/lib/domain/log/model-reply';
import { eventWords } from '@/lib/domain/runs/step-words';
import type { Mask } from '@/lib/domain/visibility/masking';
import { clip } from '@/lib/json/clip';
import { prettyItem } from '@/lib/json/pretty';
import { runsUnder } from '@/lib/server/ledger/family';
import type { RunRow } from '@/lib/server/ledger/run-row';
import { storeTime } from '@/lib/server/platform/clock';
import { holdsSecrets, type Reader } from '@/lib/server/visibility/payloads';
import { lengthOf, shownName } from '@/lib/server/visibility/shown-events';
import { maskedLog, shownLog } from '@/lib/server/visibility/shown-log';
import { matchingActions } from './action-log';

export async function* historyJson({ database }: Reader, run: RunRow, mask: Mask): AsyncGenerator<string> {
  let before = '[';
  for await (const page of maskedLog(database, { runId: run.id, mask, before: lengthOf(run) })) {
    yield before + page.map(prettyItem).join();
    before = ',';
  }
  yield '\n]\n';
}

const STYLE = `
  body { font: 14px/1.45 system-ui, sans-serif; color: #111; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
  h1 { font-size: 1.5rem; margin: 0 } h2 { font-size: 1.1rem; margin: 2rem 0 .5rem }
  body, td { overflow-wrap: anywhere } small, dt, th { color: #555 }
  dl { display: grid; grid-template-columns: auto 1fr; gap: .2rem 1.5rem } dd { margin: 0 }
  table { width: 100%; border-collapse: collapse } tr { break-inside: avoid }
  th, td { text-align: left; vertical-align: top; padding: .4rem .75rem .4rem 0; border-top: 1px solid #ddd }
  td:first-child { white-space: nowrap; width: 1% } td div { white-space: pre-wrap }
  code { font-size: 12px } @media print { body { margin: 0; font-size: 11px } code { font-size: 10px } }`;

const LONGEST_PAYLOAD = 1500;

const utc = (at: number | string): string => new Date(at).toISOString().slice(0, 19).replace('T', ' ');

/** `html` escapes every value, so recorded text stays text. */
export async function* runReport(
  reader: Reader,
  run: RunRow,
  mask: Mask,
  broken: Finding | undefined,
): AsyncGenerator<string> {
  const { summary, erasedAt, importedAt } = run.record;
  const name = shownName(mask, run);
  const facts = {
    Run: run.id,
    Status: summary.fold.status.replaceAll('_', ' '),
    Recorded: `${utc(run.startedAt)} to ${utc(run.lastAt)} UTC, ${lengthOf(run)} events`,
    'Head hash': run.headHash,
    History: broken
      ? `BROKEN at seq ${broken.seq}: ${broken.problem}`
      : erasedAt
        ? `Erased ${utc(erasedAt)} UTC`
        : 'Every event matches its hash',
    Imported: importedAt && `${utc(importedAt)} UTC`,
    Masking:
      mask.isActive &&
      (await holdsSecrets(reader, run.id)) &&
      'Some values are masked, so this report cannot be hashed again',
    Printed: `${utc(storeTime())} UTC, by ${reader.actor.name}`,
  };
  yield String(html`<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
    <title>${name}: run report</title><style>${raw(STYLE)}</style><h1>${name}</h1>
    <dl>${Object.entries(facts).map(([label, value]) => (value ? html`<dt>${label}<dd>${value}` : ''))}</dl>
    <h2>What people did</h2><table><thead><tr><th>UTC<th>Action</thead>`);
  const branchOf = await runsUnder(reader.database, run.id);
  const doneInBranch = new Map<string, Set<string>>();
  for await (const views of matchingActions(reader, { zone: 'UTC' }, [run.id, ...branchOf.keys()])) {
    for (const { at, action, actor, runId = run.id, runName = name, seq, detail } of views) {
      const branch = branchOf.get(runId);
      const done = `${actionWords(action)} ${runName}`;
      if (branch) doneInBranch.set(branch, (doneInBranch.get(branch) ?? new Set<string>()).add(done));
      yield String(html`<tr><td>${utc(at)}<td><b>${done}</b>, by ${actor.name} (${actor.role})${seq === undefined ? '' : `, at seq ${seq}`}${branch ? `, in branch ${runId}` : ''}
        ${detail.map(([label, value]) => html`<div><small>${label}:</small> ${value}</div>`)}`);
    }
  }
  yield '</table><h2>Events</h2><table><thead><tr><th>Seq, UTC<th>Event</thead>';
  for await (const { json, envelope, note } of shownLog(reader.database, {
    runId: run.id,
    mask,
    before: lengthOf(run),
  })) {
    const { event } = envelope;
    const table =
      event.kind === 'ToolCallRequested'
        ? await reader.tools.consoleFor(event.payload.tool, note, event.payload.input)
        : undefined;
    const said = event.kind === 'ModelCallCompleted' ? replyProse(event.payload.response) : '';
    const title = event.kind === 'ModelCallCompleted' ? 'Model replied' : (eventWords(event, table).title ?? 'Result');
    const done = event.kind === 'MapIterationStarted' ? doneInBranch.get(event.payload.child_run) : undefined;
    const content = contentOf(json).filter(([field]) => field !== 'request_body' && field !== 'response');
    yield String(html`<tr><td>${envelope.seq}<br><small>${utc(envelope.recorded_at)}</small>
        <td><b>${title}</b> <small>${event.kind}</small><div>${clip(said, LONGEST_PAYLOAD)}</div>
        ${done && html`<div><b>What people did in this branch:</b> ${[...done].reverse().join('; ')}</div>`}
        ${content.map(([field, value]) => html`<div><small>${field}:</small> <code>${clip(value.text, LONGEST_PAYLOAD)}</code></div>`)}`);
  }
  yield '</table></html>';
}
