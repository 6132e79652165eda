/** A pause holds every new write of one tool. Someone who is limited to projects pauses and resumes it only in those. */

import { and, eq, inArray } from 'drizzle-orm';
import type { Actor } from '@/lib/domain/access/roles';
import { Refusal } from '@/lib/domain/refusal';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { pauses } from '@/lib/server/ledger/tables';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';
import { writeTools } from './tool-activity';

const EVERY_PROJECT = '';

/** Those that cover any of the actor's projects, oldest first. */
export function pausesSeen({ db }: Database, { projects }: Actor): Promise<(typeof pauses.$inferSelect)[]> {
  const covers = projects && inArray(pauses.project, [EVERY_PROJECT, ...projects]);
  return db.select().from(pauses).where(covers).orderBy(pauses.at);
}

/** To pause a tool that is paused changes nothing. A misspelt name is refused, or it would seem to have stopped money. */
export async function pauseTool(kernel: Kernel, actor: Actor, tool: string): Promise<void> {
  if (!(await writeTools(kernel, actor)).includes(tool))
    throw new Refusal('unknown_tool', `No tool named ${JSON.stringify(tool)} makes writes, so nothing was paused.`);
  await kernel.database.db.transaction(async (tx) => {
    const rows = (actor.projects ?? [EVERY_PROJECT]).map((project) => ({
      tool,
      project,
      at: storeTime(),
      by: actor.name,
    }));
    const { count } = await tx.insert(pauses).values(rows).onConflictDoNothing();
    if (count > 0) await recordAction(tx, actor, { action: 'tool.pause', detail: { tool } });
  });
}

/** What the pause held stays held. */
export function resumeTool({ database }: Kernel, actor: Actor, tool: string): Promise<void> {
  return database.db.transaction(async (tx) => {
    const own = and(eq(pauses.tool, tool), actor.projects && inArray(pauses.project, actor.projects));
    const { count } = await tx.delete(pauses).where(own);
    if (await tx.$count(pauses, and(eq(pauses.tool, tool), eq(pauses.project, EVERY_PROJECT))))
      throw new Refusal('forbidden', 'It is paused in every project, so only someone who sees them all can resume it.');
    if (count > 0) await recordAction(tx, actor, { action: 'tool.resume', detail: { tool } });
  });
}
