/** The declarations in force, and every earlier version. A recorded call is always judged by the one it was made under. */
import { eq } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import type { ToolIntentExtra } from '@/lib/api/sdk';
import type { EventNote } from '@/lib/domain/event-note';
import type { ConsoleTable } from '@/lib/domain/tool';
import { printJson } from '@/lib/json/print';
import type { Database } from '@/lib/server/db/database';
import { toolVersions } from '@/lib/server/db/schema/ledger';
import { type Tool, toolFrom } from './tool';

export interface Tools {
  /** In force, by name. */
  list(): Tool[];
  named(name: string): Tool | undefined;
  /** A declaration that the SDK sent, stored as a version. It puts no name in force. */
  sent(name: string, declaration: NonNullable<ToolIntentExtra['declaration']>): Promise<Tool>;
  /** The field names that any declaration in force masks. */
  masked: ReadonlySet<string>;
  /** The declaration that an intent was made under. An imported intent has none, and takes today's. */
  ofIntent(name: string, note: EventNote): Promise<Tool | undefined>;
  /** How people see a call: by today's `[console]` table, so that an edit reaches old runs too. */
  consoleFor(name: string, note: EventNote): Promise<ConsoleTable | undefined>;
}

export async function openTools({ db }: Database, declared: readonly Tool[]): Promise<Tools> {
  const current = new Map(declared.map((tool) => [tool.name, tool]));
  const versions = new LRUCache<string, Tool>({ max: declared.length + 2000 });
  const bySource = new LRUCache<string, Tool>({
    max: 2000,
    maxSize: 8_000_000,
    sizeCalculation: (_, source) => source.length,
  });

  async function store(tool: Tool): Promise<Tool> {
    const { version, name, source: declaration } = tool;
    await db.insert(toolVersions).values({ version, name, declaration, loadedAt: Date.now() }).onConflictDoNothing();
    versions.set(version, tool);
    return tool;
  }
  await Promise.all(declared.map(store));

  async function sent(name: string, declaration: NonNullable<ToolIntentExtra['declaration']>): Promise<Tool> {
    const { effect, on_crash = effect === 'write' ? 'park' : 'retry', output_schema = {}, ...rules } = declaration;
    const source = printJson({
      name,
      effect,
      on_crash,
      trust_completion: true,
      input_schema: {},
      output_schema,
      from_agent: true,
      ...rules,
    });
    const tool = bySource.get(source) ?? (await store(toolFrom(source)));
    bySource.set(source, tool);
    return tool;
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
    sent,
    masked: new Set(declared.flatMap((tool) => tool.console?.mask ?? [])),
    ofIntent,
    consoleFor: async (name, note) => (current.get(name) ?? (await ofIntent(name, note)))?.console,
  };
}
