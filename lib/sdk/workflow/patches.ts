/** Lets one body serve both the runs that began before a change to it and those that came after. The caller has its turn. */
import type { Flow } from './flow';

const PATCHED = 'patched';

/** Passes the patch's mark, if that is what the log holds next. */
export function passPatch({ recorder: { tape } }: Flow, name: string): boolean {
  const { next } = tape;
  const found = next?.kind === 'BranchTaken' && next.payload.node === name && next.payload.case === PATCHED;
  if (found) tape.pass(tape.cursor);
  return found;
}

/** False only for a run that had already gone past this point without the patch. */
export async function patched(flow: Flow, name: string): Promise<boolean> {
  if (!flow.live) return passPatch(flow, name);
  await flow.recorder.append('BranchTaken', { node: name, case: PATCHED });
  return true;
}
