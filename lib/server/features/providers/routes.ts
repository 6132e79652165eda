import { PROVIDERS } from '@/lib/api/providers/routes';
import { homeOf } from '@/lib/domain/access/projects';
import { CannotTell, type ProviderRecord } from '@/lib/domain/providers/read-reply';
import { Refusal } from '@/lib/domain/refusal';
import { toJson } from '@/lib/json/print';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { readWrite } from '@/lib/server/ledger/writes';
import { storeTime } from '@/lib/server/platform/clock';
import { readValue } from '@/lib/server/platform/http/body';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { keepAnswer } from './keep-answer';
import { lookupView, readLookup } from './lookup-view';
import { askAgain, queueMissed, takeLookups } from './queue';
import { tryLookup } from './try-lookup';

const FOR_A_WORKER = 8;

export function providerRoutes(kernel: Kernel): App {
  const { database, tools } = kernel;
  /** Where an operator has declared an address, an agent has no say. */
  const isForWorkers = (tool: string): boolean => !tools.named(tool)?.lookup?.url;

  return serve(PROVIDERS, {
    async 'POST /api/runs/:id/cases/:seq/ask'({ actor, place }) {
      const write = await readWrite(database, place);
      if (write?.outcome !== 'unknown')
        throw new Refusal('wrong_state', 'Only a write whose outcome is unknown is looked up.');
      if (!(await lookupView({ database, tools, actor }, place, write.tool, true)))
        throw new Refusal('wrong_state', 'This tool has no lookup.');
      await askAgain(database, place);
    },
    'POST /api/test-lookup': ({ actor, body }) => tryLookup(kernel, actor, body.tool),
    async 'POST /api/due-lookups'({ actor, body }) {
      const own = body.tools.filter(isForWorkers);
      await queueMissed(database, own, homeOf(actor));
      const due = await takeLookups(database, own, FOR_A_WORKER, homeOf(actor));
      return due.map(({ runId, input, ...rest }) => ({ run: runId, input: input.text, ...rest }));
    },
    async 'POST /api/runs/:id/lookups/:seq'({ place, body: { round, tookMs, pending, error, ...body } }) {
      const tool = (await readLookup(database, place))?.lookups.tool;
      if (tool === undefined || !isForWorkers(tool))
        throw new Refusal('wrong_state', 'No worker was asked about this write.');
      const output = body.output === undefined ? undefined : readValue('output', body.output);
      const records: ProviderRecord[] = output
        ? [{ status: 'done', record: output, output }]
        : pending
          ? [{ status: 'pending', record: toJson({}) }]
          : [];
      const failure =
        error !== undefined && new CannotTell(`The tool’s lookup failed: ${error.toWellFormed().replaceAll('\0', '')}`);
      await keepAnswer(kernel, { ...place, round }, failure || records, storeTime() - tookMs);
    },
  });
}
