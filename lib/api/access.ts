/** Contracts for signing in, people, links and tokens. */
import { z } from 'zod';
import { LIMITS } from '@/lib/domain/limits';
import { type Actor, ROLES, type Role, USER_ROLES, type UserRole } from '@/lib/domain/roles';

export const personName = z
  .string('must be text')
  .trim()
  .min(1, 'must not be empty')
  .max(100, 'must be at most 100 characters')
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'must not hold control characters');

export const emailAddress = z
  .string('must be text')
  .trim()
  .toLowerCase()
  .max(254, 'must be at most 254 characters')
  .regex(z.regexes.html5Email, 'must be an email address');

const [name, email] = [personName, emailAddress];
const password = z.string('must be text').max(128, 'must be at most 128 characters');
const newPassword = password.min(LIMITS.shortestPassword, `must be at least ${LIMITS.shortestPassword} characters`);
const userRole = z.enum(USER_ROLES, `must be one of ${USER_ROLES.join(', ')}`);

export const signInBody = z.object({ email, password });
export const demoSignInBody = z.object({ role: userRole });
export const passwordBody = z.object({ current: password, password: newPassword });
export const linkQuery = z.object({ secret: z.string().max(200) });
/** `name` is needed to join, and `email` too for the first admin. */
export const useLinkBody = linkQuery.extend({ name: name.optional(), email: email.optional(), password: newPassword });
export const invitationBody = z.object({ email, role: userRole });
export const resetLinkBody = z.object({ email });
export const userChangeBody = z
  .strictObject({ role: userRole.optional(), disabled: z.boolean('must be true or false').optional() })
  .refine((change) => Object.keys(change).length > 0, 'must hold role or disabled');
export const tokenBody = z.object({ name, role: z.enum(ROLES, `must be one of ${ROLES.join(', ')}`) });
export const idParams = z.object({ id: z.uuid('must be a UUID') });

export type Me = Pick<Actor, 'kind' | 'id' | 'name' | 'role' | 'person'>;

export interface SignInOptions {
  /** No admin exists yet. */
  needsSetup: boolean;
  demo: boolean;
  /** Present if single sign-on is set up. */
  sso?: { name?: string };
}

export type SsoFailure =
  'no_group' | 'disabled' | 'no_email' | 'unverified_email' | 'email_taken' | 'denied' | 'expired' | 'provider';

export interface OwnAccount {
  hasPassword: boolean;
}

export type LinkKind = 'setup' | 'invitation' | 'reset';

export interface LinkView {
  kind: LinkKind;
  email: string | null;
  role: UserRole | null;
}

/** Shown once: only its hash is kept. */
export interface IssuedLink {
  url: string;
  expiresAt: number;
}

export interface UserView {
  id: string;
  name: string;
  email: string;
  role: UserRole;
  disabled: boolean;
  lastSignInAt: number | null;
  /** They have signed in through the provider, whose groups then set their role. */
  sso: boolean;
  /** Live tokens that this person issued. */
  tokens: number;
}

export interface InvitationView {
  id: string;
  email: string;
  role: UserRole;
  expiresAt: number;
}

export interface People {
  users: UserView[];
  invitations: InvitationView[];
}

export interface TokenView {
  id: string;
  name: string;
  role: Role;
  /** The token's last characters. */
  hint: string;
  issuedBy: string;
  createdAt: number;
  lastUsedAt: number | null;
  revokedAt: number | null;
}

/** Shown once: only its hash is kept. */
export interface IssuedToken {
  id: string;
  token: string;
}
