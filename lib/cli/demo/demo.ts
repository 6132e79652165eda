/** `serve` on a throwaway store and on loopback only, whatever the environment says. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { paths } from '@/lib/api/paths';
import { reportLines, upload } from '@/lib/cli/import';
import { NoServer } from '@/lib/cli/remote';
import { runServer } from '@/lib/cli/serve';
import type { Role } from '@/lib/domain/access/roles';
import type { Remote } from '@/lib/sdk/http';
import { issueToken } from '@/lib/server/features/access/tokens';
import { MACHINE_ACTOR } from '@/lib/server/ledger/actions/actors';
import { readConfig } from '@/lib/server/platform/config';
import { Calendar } from './calendar';
import { declareTools } from './declarations';
import { monthStart, planMonth } from './month';
import { startProvider } from './provider';
import { carryOn, liveUntilNow, TODAY_MS } from './stories';

/** Short, so that a crashed agent's run is seen to stall. */
const LEASE_TTL_SECONDS = '3';

/** Serves a store in the folder `data`, which `prepare` fills. */
function serveDemo(
  data: string,
  flags: { port?: string; tools?: string[] },
  prepare: Parameters<typeof runServer>[1],
): Promise<void> {
  const config = readConfig({ ...flags, data: join(data, 'store'), leaseTtl: LEASE_TTL_SECONDS }, {});
  return runServer({ ...config, demo: true }, prepare);
}

async function showExamples(data: string, port: string | undefined): Promise<void> {
  const cards = await startProvider(join(data, 'card-statement.csv'), 'rf');
  const bank = await startProvider(join(data, 'bank-statement.csv'), 'tr');
  const calendar = new Calendar(monthStart());
  await serveDemo(data, { port, tools: declareTools(join(data, 'tools'), cards, bank) }, async (services, url) => {
    const { database, log } = services;
    const issue = async (name: string, role: Role): Promise<Remote> => ({
      url,
      token: (await issueToken(database.db, MACHINE_ACTOR, { name, role })).token,
    });
    const [agents, operator] = [await issue('Refund desk', 'agent'), await issue('Command line', 'operator')];
    const [client, officeClient] = [calendar.client(agents), calendar.client(await issue('Back office', 'agent'))];
    const stage = { services, calendar, agents, operator, client, officeClient, ledgers: data, cards, bank };
    planMonth(stage, Date.now() - TODAY_MS);
    const { runId, seq, refundId } = await liveUntilNow(stage);
    const report = (error: unknown): void => {
      // The server goes away under the agent when the demo stops.
      if (!(error instanceof NoServer)) log.error({ error }, 'the demo’s agent failed');
    };
    for (const story of carryOn(stage)) story.then(console.log, report);
    return [
      'This is a demo: its data is deleted when it stops.',
      '',
      `A $2,400.00 refund waits for a person. The provider has it as ${refundId}. Sign in as the operator, and confirm it:`,
      `  ${url}${paths.resolve(runId, seq)}`,
      '',
      'Another refund was asked for by email and again by chat. The second is in the inbox, held before sending:',
      `  ${url}${paths.inbox()}`,
      '',
      'An outage has left 60 card refunds unknown. The inbox shows which the provider has, and clears each half at once.',
      '',
      'The card processor’s statement from before the outage disagrees in four places:',
      `  ${url}${paths.reconcile()}`,
      '',
      'The month before today has refunds and supplier payments, some of which people settled. Sign in as the auditor:',
      `  ${url}${paths.audit()}`,
      '',
      'For the command line:',
      `  export DRYDOCK_URL=${url} DRYDOCK_TOKEN=${operator.token}`,
      '',
      'Today’s statement has the same four exceptions, and 30 more until you clear the outage:',
      `  drydock reconcile ${cards.statement} --tool refund_card`,
      '',
    ];
  });
}

export async function demo({
  port,
  import: file,
  tools,
}: {
  port?: string;
  import?: string;
  tools?: string[];
}): Promise<void> {
  const data = mkdtempSync(join(tmpdir(), 'drydock-demo-'));
  process.on('exit', () => rmSync(data, { recursive: true, force: true }));
  if (file) {
    await serveDemo(data, { port, tools }, async ({ machineToken }, url) => {
      const report = reportLines(await upload({ url, token: machineToken }, file));
      return [`This is a throwaway copy: ${file} is not changed.`, '', report, `  ${url}${paths.runs()}`, ''];
    });
  } else await showExamples(data, port);
  process.exit();
}
