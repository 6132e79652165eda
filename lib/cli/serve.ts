import { setFlagsFromString } from 'node:v8';
import { issueSetupLink } from '@/lib/server/features/access/links';
import { leaveMachineKey } from '@/lib/server/features/access/machine-key';
import { type Config, readConfig } from '@/lib/server/platform/config';
import { listen } from '@/lib/server/server';
import { openServices, type Services } from '@/lib/server/services';

function tuneV8(): void {
  // On a large machine V8 lets the heap reach four times its live size between collections, which doubles our memory.
  setFlagsFromString('--heap-growing-percent=50');
  // Its space for new objects starts small, and would be collected very often in the first seconds of work.
  setFlagsFromString('--semi-space-growth-factor=16');
  // Node 20 would leave the append path unoptimised for its first 10,000 steps. Later versions have no such flag.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=12000');
}

/** Serves until a signal arrives, or throws if the database stops. `prepare` runs first, and returns lines to print. */
export async function runServer(
  config: Config,
  prepare: (services: Services, url: string) => Promise<string[]>,
): Promise<void> {
  tuneV8();
  // Handlers that stay, because a terminal and npm may each deliver the same Ctrl-C.
  const signalled = new Promise<void>((resolve) =>
    process.on('SIGINT', () => resolve()).on('SIGTERM', () => resolve()),
  );
  const services = await openServices(config);
  try {
    const { url, close } = await listen(services);
    const takeKeyBack = config.databaseUrl
      ? undefined
      : leaveMachineKey(config.dataDir, { url, token: services.machineToken });
    const lines = await prepare(services, url);
    console.log([`Drydock is listening on ${url}`, ...lines].join('\n'));
    const failure = await Promise.race([signalled, services.database.failure]);
    takeKeyBack?.();
    if (failure) throw failure;
    await close();
  } finally {
    await services.close();
  }
}

export async function serve(flags: Record<string, unknown>): Promise<void> {
  const config = readConfig(flags, process.env);
  await runServer(config, async ({ database }, url) => {
    const setup = await issueSetupLink(database.db, config.publicUrl ?? url);
    return [
      config.databaseUrl ? 'Its data is in Postgres, at DATABASE_URL.' : `Its data is in ${config.dataDir}.`,
      ...(setup ? ['', 'Create the first admin at this one-time link:', `  ${setup.url}`] : []),
    ];
  });
  process.exit();
}
