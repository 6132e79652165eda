import type { Actor, UserRole } from '@/lib/domain/access/roles';

/** The `person` of whoever controls the server's machine or its environment. */
export const HOST = 'host';

export const MACHINE_ACTOR: Actor = {
  kind: 'token',
  id: 'machine',
  name: 'Server’s machine',
  role: 'admin',
  person: HOST,
};

export const ADMIN_TOKEN_ACTOR: Actor = { ...MACHINE_ACTOR, id: 'environment', name: 'DRYDOCK_ADMIN_TOKEN' };

/** Whatever follows from the provider's groups. */
export const SSO_ACTOR: Actor = { ...MACHINE_ACTOR, id: 'sso', name: 'Single sign-on' };

/** Settles a write by the provider's own record of it. */
export const LOOKUP_ACTOR: Actor = {
  kind: 'token',
  id: 'lookup',
  name: 'The provider’s lookup',
  role: 'operator',
  person: 'lookup',
};

export function userActor(user: { id: string; name: string; role: UserRole; projects?: string[] | null }): Actor {
  const { id, name, role, projects } = user;
  return { kind: 'user', id, name, role, person: id, projects: projects ?? undefined };
}
