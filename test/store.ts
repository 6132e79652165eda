/** Empty stores for tests, on either engine. They live in the run's own folder, which is removed at its end. */
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { atPort, createDatabase } from './postgres';

export const ENGINES = ['embedded', 'postgres'] as const;
export type Engine = (typeof ENGINES)[number];

/** Adds what does not fit in the time of an ordinary run: each feature on both engines, and the longest crash sweeps. */
export const THOROUGH = Boolean(process.env.THOROUGH);

/** For the tests of a feature whose SQL is the same on both engines. The OpenAPI test calls every route on the embedded one. */
export const FEATURE_ENGINES: readonly Engine[] = THOROUGH ? ENGINES : ['postgres'];

export const scratchDir = () => mkdtempSync(join(process.env.TEST_DIR as string, 'case-'));

/** What `openDatabase` takes. A Postgres store that is `migrated` is copied with its tables, which is quicker than making them. */
export async function createStore(engine: Engine, { migrated = false } = {}) {
  const dataDir = join(scratchDir(), 'data');
  if (engine === 'embedded') return { dataDir, databaseUrl: undefined };
  const url = await createDatabase(migrated ? process.env.TEST_TEMPLATE_URL : undefined);
  return { dataDir, databaseUrl: process.env.TEST_POOLER_PORT ? atPort(url, process.env.TEST_POOLER_PORT) : url };
}
