/** Connects to the engine that the configuration names, and brings its schema up to date. */
import { drizzle } from 'drizzle-orm/postgres-js';
import type { Config } from '@/lib/server/platform/config';
import { openEmbedded } from '@/lib/server/platform/db/embedded/engine';
import { type Database, queryOn } from './database';
import { migrate } from './migrate';
import { openPostgres } from './postgres';

type Place = Pick<Config, 'databaseUrl' | 'dataDir'> & Partial<Pick<Config, 'databaseListenUrl' | 'demo'>>;

export async function openDatabase({ databaseUrl, databaseListenUrl, dataDir, demo }: Place): Promise<Database> {
  if (databaseUrl) return openPostgres(databaseUrl, databaseListenUrl);
  const { client, failure, close } = await openEmbedded(dataDir, { durable: !demo });
  const db = drizzle(client);
  try {
    await migrate(db);
  } catch (error) {
    await close();
    throw error;
  }
  return {
    engine: 'embedded',
    db,
    query: queryOn(client),
    channel: (name) => name,
    cannotListen: false,
    listen: (name, hear) => client.listen(name, hear),
    failure,
    close,
  };
}
