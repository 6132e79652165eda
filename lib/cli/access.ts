/** `token create`, `user invite` and `user reset`. They need no token on the server's machine, which is how a locked-out admin gets back in. */
import type { z } from 'zod';
import { invitationBody, resetLinkBody, tokenBody } from '@/lib/api/access/access';
import type { Actor } from '@/lib/domain/access/roles';
import { DEFAULT_URL } from '@/lib/sdk/http';
import { invite, issueResetLink } from '@/lib/server/features/access/links';
import { issueToken } from '@/lib/server/features/access/tokens';
import { MACHINE_ACTOR } from '@/lib/server/ledger/actions/actors';
import type { Db } from '@/lib/server/platform/db/database';
import { reachStore } from './reach-store';
import { ask } from './remote';

interface Flags {
  data?: string;
  role?: string;
}

/** One command, as a route and as the function behind that route. */
interface AdminCommand<Body, Answer> {
  path: string;
  schema: z.ZodType<Body>;
  run(db: Db, actor: Actor, body: Body, origin: string): Promise<Answer>;
}

async function asAdmin<Body, Answer>(
  { path, schema, run }: AdminCommand<Body, Answer>,
  given: object,
  { data }: Flags,
): Promise<Answer> {
  const { data: body, error } = schema.safeParse(given);
  if (error) throw new Error(error.issues.map((issue) => `the ${issue.path.join('.')} ${issue.message}`).join('; '));
  const store = await reachStore({ data }, (dataDir) => console.error(`Making a new store in ${dataDir}.`));
  if ('token' in store) return JSON.parse(await ask(store, path, JSON.stringify(body)));
  try {
    return await run(store.database.db, MACHINE_ACTOR, body, store.config.publicUrl ?? DEFAULT_URL);
  } finally {
    await store.database.close();
  }
}

export async function createToken(name: string, flags: Flags & { project?: string }): Promise<void> {
  const command = { path: '/api/tokens', schema: tokenBody, run: issueToken };
  console.log((await asAdmin(command, { name, role: flags.role, project: flags.project }, flags)).token);
}

export async function inviteUser(email: string, flags: Flags & { project?: string[] }): Promise<void> {
  const command = { path: '/api/invitations', schema: invitationBody, run: invite };
  console.log((await asAdmin(command, { email, role: flags.role, projects: flags.project }, flags)).url);
}

export async function resetUser(email: string, flags: Flags): Promise<void> {
  const command = { path: '/api/reset-links', schema: resetLinkBody, run: issueResetLink };
  console.log((await asAdmin(command, { email }, flags)).url);
}
