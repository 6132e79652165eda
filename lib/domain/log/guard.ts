/** May this event come next? The rules keep a log gapless, with one head, one end and at most one open call. */
import { type Envelope, isCompletion, isHead, isIntent, SCHEMA_VERSION } from './events';
import { type Fold, isTerminal } from './fold';

/** Why `candidate` cannot be the next event of run `runId`, or undefined if it can. */
export function violation(runId: string, state: Fold, candidate: Envelope): string | undefined {
  const { seq, event } = candidate;
  if (candidate.schema_version !== SCHEMA_VERSION) return `schema_version must be ${SCHEMA_VERSION}`;
  if (seq !== state.nextSeq) return `seq ${seq} is not the next position, which is ${state.nextSeq}`;
  if (candidate.run_id !== runId) return `run_id ${candidate.run_id} is not this run's`;
  if (seq === 0) return isHead(event) ? undefined : `a log starts with RunStarted, not ${event.kind}`;
  if (isHead(event)) return 'the run has already started';
  if (isTerminal(state.status)) return `the run is ${state.status}, and nothing may follow that`;
  // Abandoning is the one way to end a run whose last call never returned.
  if (event.kind === 'RunRedriven' || (event.kind === 'RunAbandoned' && state.open)) return undefined;
  if (state.open) {
    const closer = state.open.call === 'model' ? 'ModelCallCompleted' : 'ToolCallCompleted';
    if (event.kind === closer && event.payload.seq === state.open.seq) return undefined;
    return `the call at seq ${state.open.seq} is open, and only its ${closer} may follow`;
  }
  if (isCompletion(event)) return `no call is open for this ${event.kind} to complete`;
  if (isIntent(event) && event.payload.seq !== seq) return `the intent at seq ${seq} names seq ${event.payload.seq}`;
  return undefined;
}
