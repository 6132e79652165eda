/** `serve` on a throwaway store and on loopback only, whatever the environment says. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { paths } from '@/lib/api/paths';
import { reportLines, upload } from '@/lib/cli/import';
import { uploadStatement } from '@/lib/cli/reconcile';
import { NoServer } from '@/lib/cli/remote';
import { runServer } from '@/lib/cli/serve';
import type { Role } from '@/lib/domain/access/roles';
import { issueToken } from '@/lib/server/features/access/tokens';
import { MACHINE_ACTOR } from '@/lib/server/ledger/actions/actors';
import { readConfig } from '@/lib/server/platform/config';
import { PACKAGE_ROOT } from '@/lib/server/platform/package-root';
import { refundRecall } from './outage';
import { type Provider, startProvider } from './provider';
import { carryOn, fill } from './stories';

/** Short, so that a crashed agent's run is seen to stall. */
const LEASE_TTL_SECONDS = '3';

/** The folders of the desk's declarations and the provider's. */
function declare(provider: Provider, folder: string): string[] {
  mkdirSync(folder);
  writeFileSync(join(folder, 'refund_card.toml'), provider.declaration);
  return [join(PACKAGE_ROOT, 'examples', 'desk', 'tools'), folder];
}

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
  const statement = join(data, 'card-statement.csv');
  const provider = await startProvider(statement);
  await serveDemo(data, { port, tools: declare(provider, join(data, 'tools')) }, async ({ database, log }, url) => {
    const issue = async (name: string, role: Role): Promise<string> =>
      (await issueToken(database.db, MACHINE_ACTOR, { name, role })).token;
    const remote = { url, token: await issue('Refund desk', 'agent'), ledgers: data };
    const { run, seq } = await fill(remote);
    const operator = { url, token: await issue('Command line', 'operator') };
    await refundRecall(remote, provider, () => uploadStatement(operator, statement, { tool: 'refund_card' }));
    const report = (error: unknown): void => {
      // The server goes away under the agent when the demo stops.
      if (!(error instanceof NoServer)) log.error({ error }, 'the demo’s agent failed');
    };
    const reader = { url, token: await issue('Refund desk’s watcher', 'support') };
    for (const story of carryOn(remote, reader)) story.then(console.log, report);
    return [
      'This is a demo: its data is deleted when it stops.',
      '',
      'A $2,400.00 refund is waiting for a person. Sign in as the operator, and confirm it with any refund id:',
      `  ${url}${paths.resolve(run, seq)}`,
      '',
      'Another refund was asked for by email and again by chat. The second is in the inbox, held before sending:',
      `  ${url}${paths.inbox()}`,
      '',
      'An outage has left 60 card refunds unknown. The inbox shows which the provider has, and clears each half at once.',
      '',
      'The card processor’s statement from before the outage disagrees in four places:',
      `  ${url}${paths.reconcile()}`,
      '',
      'For the command line:',
      `  export DRYDOCK_URL=${url} DRYDOCK_TOKEN=${operator.token}`,
      `  drydock reconcile ${statement} --tool refund_card`,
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
