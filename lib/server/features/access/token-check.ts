/**
 * Who holds an `Authorization` header. This is on every append, so a good header is remembered: until this server
 * revokes anything, and for a second at most, which bounds how late it learns of another server's revocation.
 */

import { DEFAULT_PROJECT, narrowed } from '@/lib/domain/access/projects';
import type { Actor, Role } from '@/lib/domain/access/roles';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';
import type { Jobs } from '@/lib/server/platform/jobs';
import { hashSecret } from './secret';

export interface TokenCheck {
  /** The token is a bearer, or a Basic password. */
  actorOf(header: string): Promise<Actor | undefined>;
  /** Call after a commit that revokes tokens. */
  forget(): void;
}

const REMEMBERED_MS = 1000;
const LAST_USED_PRECISION_MS = 60_000;

const FIND = `
  with found as (select id, name, role, person, project, last_used_at from tokens where hash = $1 and revoked_at is null),
  touched as (
    update tokens set last_used_at = $2 from found
    where tokens.id = found.id and coalesce(found.last_used_at, 0) < $2::float8 - ${LAST_USED_PRECISION_MS}
  )
  select id, name, role, person, project,
    (select projects from users where users.id::text = person and found.role <> 'agent') from found`;

type Row = [id: string, name: string, role: Role, person: string, project: string | null, personSees: string[] | null];

/** An agent's token is its project's. Any other sees no more than its person does today. */
function tokenActor([id, name, role, person, project, personSees]: Row): Actor {
  const home = project ?? (role === 'agent' ? DEFAULT_PROJECT : undefined);
  const projects = narrowed({ projects: personSees ?? undefined }, home);
  return { kind: 'token', id, name, role, person, projects, home };
}

function tokenIn(header: string): string {
  if (!/^basic /i.test(header)) return /^bearer +(\S+)$/i.exec(header)?.[1] ?? '';
  const pair = Buffer.from(header.slice('basic '.length), 'base64').toString();
  return pair.slice(pair.indexOf(':') + 1);
}

/** `fixed` holds the tokens that live outside the database. */
export function createTokenCheck(
  database: Database,
  jobs: Jobs,
  fixed: [token: string | undefined, Actor][],
): TokenCheck {
  const fixedByHash = new Map(fixed.flatMap(([token, actor]) => (token ? [[hashSecret(token), actor]] : [])));
  // Promises, not actors: a lookup that began before `forget` cannot put its stale answer back afterwards.
  const remembered = new Map<string, Promise<Actor | undefined>>();
  const forget = (): void => remembered.clear();
  jobs.every('forget verified tokens', REMEMBERED_MS, async () => forget());

  async function lookUp(header: string): Promise<Actor | undefined> {
    const hash = hashSecret(tokenIn(header));
    if (fixedByHash.has(hash)) return fixedByHash.get(hash);
    const [row] = await database.query<Row>(FIND, [hash, storeTime()]);
    return row && tokenActor(row);
  }

  return {
    forget,
    actorOf(header) {
      let found = remembered.get(header);
      if (!found) {
        found = lookUp(header);
        remembered.set(header, found);
        const drop = (): boolean => remembered.delete(header);
        found.then((actor) => actor ?? drop(), drop);
      }
      return found;
    },
  };
}
