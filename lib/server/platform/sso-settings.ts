/** The settings of single sign-on. They are whole or refused: a server never starts with half of them. */

import { z } from 'zod';
import { projectName } from '@/lib/api/vocabulary';
import { USER_ROLES, type UserRole } from '@/lib/domain/access/roles';

export type SsoConfig = NonNullable<ReturnType<typeof ssoConfig>>;

export const SSO_CALLBACK = '/api/sign-in/sso/callback';

const text = z.string().min(1, 'must not be empty').optional();
const MAPPING = new RegExp(`^(${USER_ROLES.join('|')})=(.+)$`);

const PROJECT_MAPPING = /^([^=]+)=(.+)$/;

function isProjectMapping(mapping: string): boolean {
  const project = PROJECT_MAPPING.exec(mapping)?.[1];
  return project === '*' || projectName.safeParse(project).success;
}

const isProtected = ({ protocol, hostname }: URL): boolean =>
  protocol === 'https:' || ['localhost', '127.0.0.1', '[::1]'].includes(hostname);

export const ssoFlags = z.object({
  oidcIssuer: z
    .url({ protocol: /^https?$/, error: 'must be an https URL', abort: true })
    .refine((url) => isProtected(new URL(url)), 'must be an https URL, unless it is on this machine')
    .optional(),
  oidcClientId: text,
  oidcName: text,
  oidcScopes: text.refine((scopes) => scopes?.split(' ').includes('openid') ?? true, 'must include openid'),
  oidcGroupsClaim: text,
  oidcRole: z.array(z.string().regex(MAPPING, `must be ROLE=GROUP, with one of ${USER_ROLES.join(', ')}`)).optional(),
  oidcProject: z
    .array(z.string().refine(isProjectMapping, 'must be PROJECT=GROUP, or *=GROUP for every project'))
    .optional(),
  oidcAllowUnverifiedEmail: z.boolean().optional(),
  DRYDOCK_OIDC_CLIENT_SECRET: z.string().optional(),
});

export function ssoConfig(flags: z.output<typeof ssoFlags>, publicUrl: string | undefined) {
  const { oidcIssuer: issuer, oidcClientId: clientId, oidcRole: mappings } = flags;
  if (!Object.entries(flags).some(([name, value]) => name.startsWith('oidc') && value !== undefined)) return undefined;
  if (!issuer || !clientId || !mappings || !publicUrl) {
    const needed = {
      'oidc-issuer': issuer,
      'oidc-client-id': clientId,
      'oidc-role': mappings,
      'public-url': publicUrl,
    };
    const missing = Object.entries(needed).flatMap(([name, value]) => (value ? [] : `--${name}`));
    throw new Error(`${missing.join(' and ')} must be given for single sign-on`);
  }
  return {
    issuer,
    clientId,
    /** Absent for a public client. */
    clientSecret: flags.DRYDOCK_OIDC_CLIENT_SECRET,
    /** What the sign-in page calls the provider. */
    name: flags.oidcName,
    scopes: flags.oidcScopes,
    /** The values of all of these are a person's groups. */
    groupsClaims: (flags.oidcGroupsClaim ?? 'groups').split(',').map((name) => name.trim()),
    groups: mappings.map((mapping) => {
      const [, role, group] = MAPPING.exec(mapping) as string[];
      return { role: role as UserRole, group: group as string };
    }),
    /** Absent if people's projects are set in Settings. `*` is every project. */
    projectGroups: flags.oidcProject?.map((mapping) => {
      const [, project, group] = PROJECT_MAPPING.exec(mapping) as string[];
      return { project: project as string, group: group as string };
    }),
    /** An address that the provider does not vouch for may name a new account. It never opens an existing one. */
    allowUnverifiedEmail: flags.oidcAllowUnverifiedEmail ?? false,
    redirectUri: publicUrl + SSO_CALLBACK,
  };
}
