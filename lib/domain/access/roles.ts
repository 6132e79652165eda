/** Who may do what. Every route names one permission from this table. */
export const USER_ROLES = ['auditor', 'support', 'operator', 'admin'] as const;
export type UserRole = (typeof USER_ROLES)[number];
/** Only a token can be an agent or a monitor. */
export const ROLES = [...USER_ROLES, 'agent', 'monitor'] as const;
export type Role = (typeof ROLES)[number];

const HOLDERS = {
  /** Read runs over `/v1`. */
  readLogs: ['auditor', 'support', 'operator', 'admin', 'agent'],
  /** Read the console and `/api`. */
  read: ['auditor', 'support', 'operator', 'admin'],
  drive: ['admin', 'agent'],
  finish: ['support', 'operator', 'admin'],
  /** Resolve, approve, answer, abandon and reveal. */
  resolve: ['operator', 'admin'],
  audit: ['auditor', 'operator', 'admin'],
  /** Verify the store, and sign or read its checkpoints. */
  verify: ['auditor', 'operator', 'admin'],
  /** Scrape `/metrics`, which holds only counts. */
  monitor: ['admin', 'monitor'],
  /** Manage the tokens, alerts and runs of one's projects. */
  manage: ['admin'],
  /** Manage people, and the store as a whole. */
  administer: ['admin'],
} as const satisfies Record<string, readonly Role[]>;
export type Permission = keyof typeof HOLDERS;

export function may(role: Role, permission: Permission): boolean {
  return (HOLDERS[permission] as readonly Role[]).includes(role);
}

/** These cover every project at once, so nobody who is limited to some has them. */
const WHOLE_SERVER: readonly Permission[] = ['verify', 'monitor', 'administer'];

export function permits({ role, projects }: Pick<Actor, 'role' | 'projects'>, permission: Permission): boolean {
  return may(role, permission) && !(projects && WHOLE_SERVER.includes(permission));
}

/** Whoever made a request, as its session or token says. Never read from a body. */
export interface Actor {
  kind: 'user' | 'token';
  id: string;
  name: string;
  role: Role;
  /** The user behind this actor: itself, or whoever issued the token. Two actors with one `person` are one person. */
  person: string;
  /** The only projects that it sees. Absent if it sees them all. */
  projects?: string[];
  /** The project that a token was made for. */
  home?: string;
}
