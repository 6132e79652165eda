/** The declarations in force, and every earlier version. A recorded call is always judged by the one it was made under. */

import { desc, eq } from 'drizzle-orm';
import pLimit from 'p-limit';
import type { ToolIntentExtra } from '@/lib/api/driving/sdk';
import { needsApproval } from '@/lib/domain/cases/casework';
import type { EventNote } from '@/lib/domain/log/event-note';
import { Refusal } from '@/lib/domain/refusal';
import { comparableName, sourceOfSent, type Tool, toolFrom } from '@/lib/domain/tools/compiled-tool';
import { stakeOf } from '@/lib/domain/tools/money';
import type { ConsoleTable } from '@/lib/domain/tools/tool';
import { basisOf } from '@/lib/domain/writes/identity';
import type { Json } from '@/lib/json/value';
import { toolVersions } from '@/lib/server/ledger/tables';
import { storeCache } from '@/lib/server/platform/cache';
import type { Database } from '@/lib/server/platform/db/database';
import { type DeclarationSet, publishDeclarations, readNewerSet, storeVersion } from './declaration-sets';

const MOST_FORMER_RULES = 8;

/** By version, and those that an agent sent by their source too. A compiled schema is far larger than its text. */
const knownTools = storeCache<Tool>(32_000_000, (tool, key) => 8000 + 2 * (key.length + tool.source.length));

/** Why a write takes a second person. */
export interface ApprovalRule {
  /** The table whose `money.approval_above` the write is over. */
  table: ConsoleTable;
  /** Whether an operator who can reach nobody may go ahead alone. */
  canOverride: boolean;
}

export interface Tools {
  /** In force, by name. */
  list(): Tool[];
  named(name: string): Tool | undefined;
  /** A declaration that the SDK sent, stored as a version. It puts no name in force. */
  sent(name: string, declaration: NonNullable<ToolIntentExtra['declaration']>): Promise<Tool>;
  /** The field names and paths that any declaration in force masks. Read it each time, because the set can change. */
  readonly masked: ReadonlySet<string>;
  /** Of the set in force. It rises with each change. */
  readonly setNumber: number;
  /**
   * The declaration that an intent was made under. An imported intent has none, and takes today's. If its `input` lacks
   * today's money fields, it takes the latest declaration whose money field it has.
   */
  ofIntent(name: string, note: EventNote, input?: Json): Promise<Tool | undefined>;
  /** The declarations of this tool that the operator has loaded, newest first. */
  history(name: string): Promise<{ tool: Tool; loadedAt: number }[]>;
  /** The latest few other declarations of this tool that identified its writes in another way. */
  formerRules(tool: Tool): Promise<Tool[]>;
  /** How people see a call: by the table it was made under, whose field names are the ones that its input has. */
  consoleFor(name: string, note: EventNote, input: Json): Promise<ConsoleTable | undefined>;
  /** Undefined if one person may decide this write, both by the declaration it was made under and by today's. */
  approvalRule(name: string, note: EventNote, input: Json): Promise<ApprovalRule | undefined>;
  /**
   * Adopts the database's newest set, if it is not the one in force here, and waits for the listeners. So call it from
   * no listener, and from no command on a run that a listener may change.
   */
  refresh(): Promise<void>;
  /** `listener` runs once this server has adopted another's set. If one throws, the next refresh runs them all again. */
  onChange(listener: () => Promise<void>): void;
}

interface IndexedSet extends DeclarationSet {
  byName: Map<string, Tool>;
  byComparableName: Map<string, Tool>;
  masked: Set<string>;
}

/** By the number of the set in force and the tool's name. */
const histories = storeCache<Awaited<ReturnType<Tools['history']>>>(4_000_000, (all) =>
  all.reduce((bytes, { tool }) => bytes + 10 * tool.source.length, 100),
);

function indexSet({ number, tools }: DeclarationSet): IndexedSet {
  return {
    number,
    tools,
    byName: new Map(tools.map((tool) => [tool.name, tool])),
    byComparableName: new Map(tools.map((tool) => [comparableName(tool.name), tool])),
    masked: new Set(tools.flatMap((tool) => tool.console?.mask ?? [])),
  };
}

/** Puts `declared` in force on the database. With none, the set that is in force stays, so no safeguard goes off. */
export async function openTools(database: Database, declared: readonly Tool[]): Promise<Tools> {
  const { db } = database;
  if (declared.length > 0) await publishDeclarations(database, declared);
  const own = { number: 0, tools: declared };
  let inForce = indexSet((await readNewerSet(database, own)) ?? own);
  /** The number of the last set that every listener has heard of. */
  let announced = inForce.number;
  const listeners: (() => Promise<void>)[] = [];
  const refreshes = pLimit(1);
  const known = knownTools(database);
  for (const tool of inForce.tools) known.set(tool.version, tool);
  const formerByTool = new WeakMap<Tool, Tool[]>();

  async function adoptNewest(): Promise<void> {
    const newer = await readNewerSet(database, inForce);
    if (newer) inForce = indexSet(newer);
    if (announced === inForce.number) return;
    for (const listener of listeners) await listener();
    announced = inForce.number;
  }

  /** Under a name such as `Refund`, an agent would pay by its own rules what the operator's `refund` guards. */
  function refuseLookalike(name: string): void {
    const operators = inForce.byComparableName.get(comparableName(name));
    if (!operators) return;
    const [agents, theirs] = [name, operators.name].map((text) => JSON.stringify(text));
    throw new Refusal(
      'bad_request',
      `An agent cannot declare ${agents}, because the operator has declared ${theirs}. Call the tool by exactly that name.`,
    );
  }

  async function sent(name: string, declaration: NonNullable<ToolIntentExtra['declaration']>): Promise<Tool> {
    refuseLookalike(name);
    const source = sourceOfSent(name, declaration);
    const tool = known.get(source) ?? toolFrom(source);
    if (known.has(source)) return tool;
    await storeVersion(db, tool);
    known.set(source, tool).set(tool.version, tool);
    return tool;
  }

  async function history(name: string): ReturnType<Tools['history']> {
    const key = `${inForce.number} ${name}`;
    const known = histories(database).get(key);
    if (known) return known;
    const { loadedAt } = toolVersions;
    const stored = await db
      .select()
      .from(toolVersions)
      .where(eq(toolVersions.name, name))
      .orderBy(desc(loadedAt))
      .limit(100);
    const loaded = stored.map((row) => ({ tool: toolFrom(row.declaration), loadedAt: row.loadedAt }));
    const found = loaded.filter(({ tool }) => !tool.from_agent);
    histories(database).set(key, found);
    return found;
  }

  async function ofImported(name: string, input: Json | undefined): Promise<Tool | undefined> {
    const today = inForce.byName.get(name);
    if (!input || !today?.console?.money || stakeOf(today.console.money, input)) return today;
    return (await history(name)).find(({ tool }) => stakeOf(tool.console?.money, input))?.tool ?? today;
  }

  async function ofIntent(name: string, { toolVersion }: EventNote, input?: Json): Promise<Tool | undefined> {
    if (toolVersion === undefined) return ofImported(name, input);
    if (!known.has(toolVersion)) {
      const [stored] = await db.select().from(toolVersions).where(eq(toolVersions.version, toolVersion));
      if (stored) known.set(toolVersion, toolFrom(stored.declaration));
    }
    return known.get(toolVersion);
  }

  async function formerRules(tool: Tool): Promise<Tool[]> {
    const cached = formerByTool.get(tool);
    if (cached) return cached;
    const { name, loadedAt } = toolVersions;
    const stored = await db.select().from(toolVersions).where(eq(name, tool.name)).orderBy(desc(loadedAt)).limit(100);
    const byBasis = new Map(stored.map(({ declaration }) => toolFrom(declaration)).map((one) => [basisOf(one), one]));
    byBasis.delete(basisOf(tool));
    const former = [...byBasis.values()].slice(0, MOST_FORMER_RULES);
    formerByTool.set(tool, former);
    return former;
  }

  async function approvalRule(name: string, note: EventNote, input: Json): Promise<ApprovalRule | undefined> {
    const exceeded = [await ofIntent(name, note, input), inForce.byName.get(name)].flatMap((tool) =>
      tool?.console && needsApproval(tool.console, input) ? tool.console : [],
    );
    const [table] = exceeded;
    return table && { table, canOverride: exceeded.every(({ money }) => money?.approval_override) };
  }

  return {
    list: () => inForce.tools.toSorted((a, b) => (a.name < b.name ? -1 : 1)),
    named: (name) => inForce.byName.get(name),
    sent,
    get masked() {
      return inForce.masked;
    },
    get setNumber() {
      return inForce.number;
    },
    ofIntent,
    history,
    formerRules,
    consoleFor: async (name, note, input) => (await ofIntent(name, note, input))?.console,
    approvalRule,
    refresh: () => refreshes(adoptNewest),
    onChange: (listener) => void listeners.push(listener),
  };
}
