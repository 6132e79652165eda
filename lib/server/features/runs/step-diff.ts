/** How two steps differ: in what was asked, and in what came back. */
import type { StepDiff } from '@/lib/api/runs/comparisons';
import type { RunEvent } from '@/lib/domain/log/events';
import { substanceOf } from '@/lib/domain/runs/step-words';
import { clip } from '@/lib/json/clip';
import { diffJson } from '@/lib/json/diff';
import { excerpts } from '@/lib/json/excerpt';
import { toJson } from '@/lib/json/print';
import type { Json } from '@/lib/json/value';
import { diffWords } from '@/lib/json/word-diff';
import type { Place } from '@/lib/server/ledger/place';
import type { Reader, ShownEvent } from '@/lib/server/visibility/shown-events';
import { existingRun } from '@/lib/server/visibility/shown-events';
import { laneSubstance, withLanes } from './lanes';
import { stepInFull } from './step-detail';
import type { ReadStep } from './steps';

const MOST_CHANGES = 30;
const LONGEST_VALUE = 2000;

function part(label: string, left: Json | undefined, right: Json | undefined): StepDiff['parts'][number] {
  const changes: StepDiff['parts'][number]['changes'] = [];
  for (const { path, before, after } of diffJson(left, right)) {
    if (changes.length === MOST_CHANGES) return { label, changes, more: true };
    const cut = excerpts(before?.text, after?.text, LONGEST_VALUE);
    const words =
      before?.type === 'string' && after?.type === 'string' ? diffWords(cut.before ?? '', cut.after ?? '') : undefined;
    changes.push({ path: clip(path, 300), ...cut, words });
  }
  return { label, changes, more: false };
}

const substance = (shown: ShownEvent | undefined): Json | undefined => shown && substanceOf(shown.envelope.event);

function askedParts(left: RunEvent, right: RunEvent): StepDiff {
  if (left.kind !== 'ModelCallRequested' || right.kind !== 'ModelCallRequested') {
    return { parts: [part('The request', substanceOf(left), substanceOf(right))] };
  }
  if (left.payload.request_hash === right.payload.request_hash)
    return { parts: [{ label: 'The prompt', changes: [], more: false }] };
  const [before, after] = [left.payload.request_body, right.payload.request_body];
  if (before && after) return { parts: [part('The prompt', before, after)] };
  return { parts: [], promptMissing: before ? 'right' : after ? 'left' : 'both' };
}

async function branchOf(reader: Reader, read: ReadStep): Promise<Json> {
  const [withLane] = await withLanes(reader, await existingRun(reader, read.first.runId), [read]);
  return toJson(laneSubstance(withLane?.step.lane) ?? {});
}

export async function stepDiff(reader: Reader, one: Place, other: Place): Promise<StepDiff> {
  const left = await stepInFull(reader, one);
  const right = await stepInFull(reader, other);
  const diff = askedParts(left.intent.envelope.event, right.intent.envelope.event);
  if (left.completion || right.completion)
    diff.parts.push(part('The result', substance(left.completion), substance(right.completion)));
  if (left.first.brief.child && right.first.brief.child)
    diff.parts.push(part('What the branch did', await branchOf(reader, left), await branchOf(reader, right)));
  return diff;
}
