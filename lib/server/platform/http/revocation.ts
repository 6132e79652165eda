/**
 * An answer that stays open lasts only as long as the right that it was opened with. Each credential with one open is
 * looked up again in the database, so it makes no difference which server took it away.
 */
import type { ServerResponse } from 'node:http';
import type { Context } from 'hono';
import type { Actor } from '@/lib/domain/access/roles';
import { LIMITS } from '@/lib/domain/limits';
import { tooMany } from '@/lib/domain/refusal';
import { identify } from './allow';
import type { AppEnv, Platform } from './env';

const CHECK_EVERY_MS = 1000;

export const rightsOf = (actor: Actor | undefined): string => JSON.stringify([actor?.role, actor?.projects]);

interface Holder {
  current: () => Promise<Actor | undefined>;
  actor: Actor;
  answers: Set<ServerResponse>;
}

/** Call the result in a route, after `allow`. It also bounds how many one token or person has open. */
export function watchOpenAnswers({ jobs }: Platform, what: 'feeds' | 'downloads'): (c: Context<AppEnv>) => void {
  const most = LIMITS.open[what];
  const holders = new Map<string, Holder>();

  jobs.every(`end revoked ${what}`, CHECK_EVERY_MS, async () => {
    for (const { current, actor, answers } of [...holders.values()]) {
      // Cut and not ended, so that half a download cannot pass for a whole one.
      if (rightsOf(await current()) !== rightsOf(actor)) for (const answer of answers) answer.destroy();
    }
  });

  return (c) => {
    const { outgoing } = c.env;
    if (!outgoing || outgoing.destroyed) return;
    const { actor } = c.var;
    let open = 0;
    for (const holder of holders.values()) if (holder.actor.id === actor.id) open += holder.answers.size;
    if (open >= most) throw tooMany(`This is over the limit of ${most} ${what} open at once.`);

    const key = [rightsOf(actor), c.req.header('authorization'), c.req.header('cookie')].join('\n');
    const holder = holders.get(key) ?? { current: () => identify(c), actor, answers: new Set() };
    holders.set(key, holder);
    holder.answers.add(outgoing);
    outgoing.once('close', () => {
      holder.answers.delete(outgoing);
      if (holder.answers.size === 0) holders.delete(key);
    });
  };
}
