import { once } from 'node:events';
import { readConfig } from '@/lib/server/config';
import { listen } from '@/lib/server/http/server';
import { openServices } from '@/lib/server/services';

export async function serve(flags: Record<string, unknown>): Promise<void> {
  const services = await openServices(readConfig(flags, process.env));
  try {
    const server = await listen(services);
    const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM'), services.database.failure]);
    console.log(`Drydock is listening on ${server.url}`);
    const cause = await stopped;
    if (cause instanceof Error) throw cause;
    await server.close();
  } finally {
    await services.close();
  }
  process.exit();
}
