/** The declarations in force, and every earlier version. A recorded call is always judged by the one it was made under. */
import { eq } from 'drizzle-orm';
import type { EventNote } from '@/lib/domain/event-note';
import type { ConsoleTable } from '@/lib/domain/tool';
import type { Database } from '@/lib/server/db/database';
import { toolVersions } from '@/lib/server/db/schema/ledger';
import { type Tool, toolFrom } from './tool';

export interface Tools {
  /** In force, by name. */
  list(): Tool[];
  named(name: string): Tool | undefined;
  /** The declaration that an intent was made under. An imported intent has none, and takes today's. */
  ofIntent(name: string, note: EventNote): Promise<Tool | undefined>;
  /** How people see a call: by today's `[console]` table, so that an edit reaches old runs too. */
  consoleFor(name: string, note: EventNote): Promise<ConsoleTable | undefined>;
}

export async function openTools({ db }: Database, declared: readonly Tool[]): Promise<Tools> {
  const current = new Map(declared.map((tool) => [tool.name, tool]));
  const versions = new Map(declared.map((tool) => [tool.version, tool]));
  if (declared.length > 0) {
    const loadedAt = Date.now();
    const rows = declared.map(({ version, name, source }) => ({ version, name, declaration: source, loadedAt }));
    await db.insert(toolVersions).values(rows).onConflictDoNothing();
  }

  async function ofIntent(name: string, { toolVersion }: EventNote): Promise<Tool | undefined> {
    if (toolVersion === undefined) return current.get(name);
    if (!versions.has(toolVersion)) {
      const [stored] = await db.select().from(toolVersions).where(eq(toolVersions.version, toolVersion));
      if (stored) versions.set(toolVersion, toolFrom(stored.declaration));
    }
    return versions.get(toolVersion);
  }

  return {
    list: () => [...current.values()].sort((a, b) => (a.name < b.name ? -1 : 1)),
    named: (name) => current.get(name),
    ofIntent,
    consoleFor: async (name, note) => (current.get(name) ?? (await ofIntent(name, note)))?.console,
  };
}
