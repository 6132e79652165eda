/** Contracts for signing in, people, links and tokens. */
import { z } from 'zod';
import { projectLimit, projectName, role } from '@/lib/api/vocabulary';
import { ROLES, USER_ROLES } from '@/lib/domain/access/roles';
import { LIMITS } from '@/lib/domain/limits';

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
export const invitationBody = z.object({ email, role: userRole, projects: projectLimit.optional() });
export const resetLinkBody = z.object({ email });
export const userChangeBody = z
  .strictObject({
    role: userRole.optional(),
    projects: projectLimit.optional(),
    disabled: z.boolean('must be true or false').optional(),
  })
  .refine((change) => Object.keys(change).length > 0, 'must hold role, projects or disabled');
export const tokenBody = z.object({
  name,
  role: z.enum(ROLES, `must be one of ${ROLES.join(', ')}`),
  project: projectName.optional(),
});

export const me = z.object({
  kind: z.enum(['user', 'token']),
  id: z.string(),
  name: z.string(),
  role,
  person: z.string(),
  /** The only projects that they see, if they are limited. */
  projects: z.array(z.string()).optional(),
  /** The project that a token was made for. */
  home: z.string().optional(),
});
export type Me = z.infer<typeof me>;

export const signInOptions = z.object({
  /** No admin exists yet. */
  needsSetup: z.boolean(),
  demo: z.boolean(),
  /** Present if single sign-on is set up. */
  sso: z.object({ name: z.string().optional() }).optional(),
});
export type SignInOptions = z.infer<typeof signInOptions>;

export type SsoFailure =
  | 'no_group'
  | 'too_many_groups'
  | 'disabled'
  | 'no_email'
  | 'unverified_email'
  | 'email_taken'
  | 'denied'
  | 'expired'
  | 'provider';

export const ownAccount = z.object({ hasPassword: z.boolean() });
export type OwnAccount = z.infer<typeof ownAccount>;

export type LinkKind = LinkView['kind'];

export const linkView = z.object({
  kind: z.enum(['setup', 'invitation', 'reset']),
  email: z.string().nullable(),
  role: userRole.nullable(),
});
export type LinkView = z.infer<typeof linkView>;

/** Shown once: only its hash is kept. */
export const issuedLink = z.object({ url: z.string(), expiresAt: z.number() });
export type IssuedLink = z.infer<typeof issuedLink>;

export const userView = z.object({
  id: z.string(),
  name: z.string(),
  email: z.string(),
  role: userRole,
  projects: projectLimit,
  disabled: z.boolean(),
  lastSignInAt: z.number().nullable(),
  /** They have signed in through the provider, whose groups then set their role. */
  sso: z.boolean(),
  /** Live tokens that this person issued. */
  tokens: z.number(),
});
export type UserView = z.infer<typeof userView>;

export const invitationView = z.object({
  id: z.string(),
  email: z.string(),
  role: userRole,
  projects: projectLimit,
  expiresAt: z.number(),
});
export type InvitationView = z.infer<typeof invitationView>;

export const people = z.object({ users: z.array(userView), invitations: z.array(invitationView) });
export type People = z.infer<typeof people>;

export const tokenView = z.object({
  id: z.string(),
  name: z.string(),
  role,
  /** Null if it sees what its person sees. */
  project: z.string().nullable(),
  /** The token's last characters. */
  hint: z.string(),
  issuedBy: z.string(),
  createdAt: z.number(),
  lastUsedAt: z.number().nullable(),
  revokedAt: z.number().nullable(),
});
export type TokenView = z.infer<typeof tokenView>;

/** Shown once: only its hash is kept. */
export const issuedToken = z.object({ id: z.string(), token: z.string() });
export type IssuedToken = z.infer<typeof issuedToken>;
