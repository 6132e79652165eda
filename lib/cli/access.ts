/**
 * `token create`, `user invite` and `user reset`. With DRYDOCK_URL or DRYDOCK_TOKEN they ask that server. With
 * neither, being able to open the store is the credential, which is how a locked-out admin gets back in.
 */
import { existsSync } from 'node:fs';
import type { z } from 'zod';
import { invitationBody, resetLinkBody, tokenBody } from '@/lib/api/access';
import type { Actor } from '@/lib/domain/roles';
import { MACHINE_ACTOR } from '@/lib/server/auth/actors';
import { invite, issueResetLink } from '@/lib/server/auth/links';
import { readMachineKey } from '@/lib/server/auth/machine-key';
import { issueToken } from '@/lib/server/auth/tokens';
import { readConfig } from '@/lib/server/config';
import { type Db, openDatabase } from '@/lib/server/db/database';
import { FolderInUse } from '@/lib/server/db/embedded/folder';
import { ask, DEFAULT_URL, type Remote, remoteFromEnvironment } from './remote';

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
  const through = async (remote: Remote): Promise<Answer> => JSON.parse(await ask(remote, path, JSON.stringify(body)));
  if (data === undefined && (process.env.DRYDOCK_URL || process.env.DRYDOCK_TOKEN))
    return through(remoteFromEnvironment());

  const config = readConfig({ data }, process.env);
  if (!config.databaseUrl && !existsSync(config.dataDir)) console.error(`Making a new store in ${config.dataDir}.`);
  const database = await openDatabase(config).catch((failure: unknown) => {
    if (failure instanceof FolderInUse) return failure;
    throw failure;
  });
  if (database instanceof FolderInUse) {
    const key = readMachineKey(config.dataDir);
    if (!key) throw database;
    return through(key);
  }
  try {
    return await run(database.db, MACHINE_ACTOR, body, config.publicUrl ?? DEFAULT_URL);
  } finally {
    await database.close();
  }
}

export async function createToken(name: string, flags: Flags): Promise<void> {
  const { token } = await asAdmin(
    { path: '/api/tokens', schema: tokenBody, run: issueToken },
    { name, role: flags.role },
    flags,
  );
  console.log(token);
}

export async function inviteUser(email: string, flags: Flags): Promise<void> {
  const { url } = await asAdmin(
    { path: '/api/invitations', schema: invitationBody, run: invite },
    { email, role: flags.role },
    flags,
  );
  console.log(url);
}

export async function resetUser(email: string, flags: Flags): Promise<void> {
  const { url } = await asAdmin(
    { path: '/api/reset-links', schema: resetLinkBody, run: issueResetLink },
    { email },
    flags,
  );
  console.log(url);
}
