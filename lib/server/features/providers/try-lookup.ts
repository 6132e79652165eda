/** Tests a declared lookup on a write that is known to have gone through, which it should find. Nothing is stored. */
import type { Actor } from '@/lib/domain/access/roles';
import { type Judgement, judge } from '@/lib/domain/providers/judge';
import type { CannotTell } from '@/lib/domain/providers/read-reply';
import { Refusal } from '@/lib/domain/refusal';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Place } from '@/lib/server/ledger/place';
import { inProjects } from '@/lib/server/ledger/projects';
import { readEvent } from '@/lib/server/ledger/read-log';
import { SENT_AT } from '@/lib/server/ledger/tables';
import { askOverHttp } from './ask-over-http';
import { expectationOf } from './keep-answer';

export async function tryLookup(
  { database, tools, jobs }: Kernel,
  actor: Actor,
  name: string,
): Promise<Place & Omit<Judgement, 'output'>> {
  const tool = tools.named(name);
  const url = tool?.lookup?.url;
  if (!tool?.lookup || !url) throw new Refusal('wrong_state', 'This tool’s declaration has no lookup with a url.');
  // An erased write has no key.
  const [[runId, seq = 0] = []] = await database.query<[string, number]>(
    `select run_id, seq from (select * from writes where tool = $1 order by ${SENT_AT} desc limit 1000) as latest
     where outcome = 'done' and key is not null and ${inProjects('$2')} limit 1`,
    [name, actor.projects ?? null],
  );
  const event = runId && (await readEvent(database, { runId, seq }))?.envelope.event;
  if (!runId || !event || event.kind !== 'ToolCallRequested')
    throw new Refusal('wrong_state', 'None of its recent writes went through, so there is nothing to look for.');
  const { input, idempotency_key: key } = event.payload;
  const { finding, why } = await askOverHttp({ ...tool.lookup, url }, { input, key }, jobs.stopping).then(
    (records) => judge(records, expectationOf(tool, input, true)),
    ({ message }: CannotTell): Judgement => ({ finding: 'cannot_tell', why: message }),
  );
  return { runId, seq, finding, why };
}
