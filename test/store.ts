/** Empty stores for tests, on either engine. They live in the run's own folder, which is removed at its end. */
import { cpSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { createDatabase } from './postgres';

export const ENGINES = ['embedded', 'postgres'] as const;
export type Engine = (typeof ENGINES)[number];

export const scratchDir = () => mkdtempSync(join(process.env.TEST_DIR as string, 'case-'));

/** An embedded store that has been opened once. Copying it is much quicker than making another. */
export const TEMPLATE = join(import.meta.dirname, '..', 'node_modules', '.cache', 'drydock', 'store');

/** What `openDatabase` takes. */
export async function createStore(engine: Engine) {
  const dataDir = join(scratchDir(), 'data');
  if (engine === 'postgres') return { dataDir, databaseUrl: await createDatabase() };
  cpSync(TEMPLATE, dataDir, { recursive: true });
  return { dataDir, databaseUrl: undefined };
}
