/** Freezing a period of the register: a position in the action log fixes its writes, and a copy fixes their amounts. */
import type { Days } from '@/lib/api/audit/audit-requests';
import type { Actor } from '@/lib/domain/access/roles';
import { callWords } from '@/lib/domain/tools/call-words';
import { member } from '@/lib/json/value';
import { MACHINE_ACTOR } from '@/lib/server/ledger/actions/actors';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { placeKey } from '@/lib/server/ledger/place';
import { readerOf } from '@/lib/server/visibility/payloads';
import { shownEvents } from '@/lib/server/visibility/shown-events';
import { AMOUNTS_KEPT, type Amounts, amountsHash, type Freeze, freezes, packAmounts } from './frozen-amounts';
import { ITEMS_PER_READ, periodOf, settledIn } from './register';
import { frozenAmounts } from './tables';

/** Sees every run and can reveal nothing, so the amounts are the same whoever freezes them. */
const ANY_AUDITOR: Actor = { ...MACHINE_ACTOR, role: 'auditor' };

/** With `declaredAt`, a write whose own declaration names no money is read by the one that was loaded last by then. */
async function amountsOf(services: Kernel, freeze: Freeze, declaredAt?: number): Promise<Amounts> {
  const { tools } = services;
  const reader = readerOf(services, ANY_AUDITOR);
  const all = await settledIn(reader, freeze, freeze.before);
  const versions = new Map(all.map((item) => [placeKey(item), item.toolVersion]));
  const amounts: Amounts = {};
  for (let from = 0; from < all.length; from += ITEMS_PER_READ) {
    for (const { json, envelope } of await shownEvents(reader, all.slice(from, from + ITEMS_PER_READ))) {
      if (envelope.event.kind !== 'ToolCallRequested') continue;
      const { tool, input } = envelope.event.payload;
      const place = placeKey({ runId: envelope.run_id, seq: envelope.seq });
      let { money } = callWords(tool, input, await tools.consoleFor(tool, { toolVersion: versions.get(place) }, input));
      if (!money && declaredAt !== undefined) {
        const then = (await tools.history(tool)).find(({ loadedAt }) => loadedAt <= declaredAt);
        money = callWords(tool, input, then?.tool.console).money;
      }
      if (money || member(json, 'erased')) amounts[place] = money ?? 'erased';
    }
  }
  return amounts;
}

export async function freezePopulation(services: Kernel, actor: Actor, days: Days): Promise<{ id: number }> {
  const { db, query } = services.database;
  const [[before] = [1]] = await query<[number]>('select coalesce(max(position), 0) + 1 from actions');
  const freeze = { ...periodOf(days), before };
  const { text, amounts_sha256 } = packAmounts(await amountsOf(services, freeze));
  return db.transaction(async (tx) => {
    const { position } = await recordAction(tx, actor, {
      action: 'audit.freeze',
      detail: { ...freeze, amounts_sha256 },
    });
    await tx.insert(frozenAmounts).values({ population: position, amounts: text });
    return { id: position };
  });
}

/** Gives each population that was frozen without its amounts those that its runs still hold. It runs at each start. */
export async function keepOlderAmounts(services: Kernel): Promise<void> {
  const { db } = services.database;
  for await (const freeze of freezes(db)) {
    if (await amountsHash(db, freeze)) continue;
    const { position: population, detail, at } = freeze;
    const { text, amounts_sha256 } = packAmounts(
      await amountsOf(services, { ...detail, before: population }, Date.parse(at)),
    );
    await db.transaction(async (tx) => {
      // Of two servers that start together, one adds the row.
      const { count } = await tx.insert(frozenAmounts).values({ population, amounts: text }).onConflictDoNothing();
      if (count > 0)
        await recordAction(tx, MACHINE_ACTOR, { action: AMOUNTS_KEPT, detail: { population, amounts_sha256 } });
    });
  }
}
