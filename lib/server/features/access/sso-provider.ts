/**
 * The conversation with an OpenID Connect provider: the code flow with PKCE, state and nonce. It gives back who the
 * provider says someone is, and decides nothing.
 */
import * as oidc from 'openid-client';
import type { SsoConfig } from '@/lib/server/platform/sso-settings';

/** What ties the provider's answer to the browser that asked. */
export interface Checks {
  state: string;
  nonce: string;
  verifier: string;
}

export interface Identity {
  issuer: string;
  subject: string;
  email: unknown;
  emailVerified: boolean;
  name: unknown;
  /** Absent if the provider says that there are too many to list. That is not the same as having none. */
  groups?: string[];
}

export interface SsoProvider {
  /** `again` asks the provider to log the person in afresh, so that someone who was refused can use another account. */
  begin(again: boolean): Promise<{ url: string; checks: Checks }>;
  /** `search` is the callback's query. */
  identify(search: string, checks: Checks): Promise<Identity>;
}

type Claims = Record<string, unknown>;

const TIMEOUT_SECONDS = 10;
const DISCOVERY_KEPT_MS = 3_600_000;

/** Basic is the standard's default, and a few providers take only the other. */
function clientAuth(secret: string | undefined): oidc.ClientAuth {
  if (!secret) return oidc.None();
  return (server, client, body, headers) => {
    const basic = server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
    if (!basic) return oidc.ClientSecretPost(secret)(server, client, body, headers);
    // The library also escapes dots and hyphens, which Google does not unescape.
    headers.set('authorization', `Basic ${btoa([client.client_id, secret].map(encodeURIComponent).join(':'))}`);
  };
}

/** By its whole name, which may be a URL with dots in it, or else as a path such as `realm_access.roles`. */
function claimAt(claims: Claims, name: string): unknown {
  return claims[name] ?? name.split('.').reduce<unknown>((inner, key) => (inner as Claims | null)?.[key], claims);
}

/** Entra ID has a claim of its own for this, which says that the owner of the address's domain is verified. */
const verificationIn = (claims: Claims): unknown => claims.email_verified ?? claims.xms_edov;

/** The standard's way to say that a claim must be fetched elsewhere, and Entra ID's other way for groups. */
const isWithheld = (claims: Claims, name: string): boolean =>
  (claims._claim_names as Claims | undefined)?.[name] !== undefined || (name === 'groups' && claims.hasgroups === true);

export function ssoProvider(config: SsoConfig): SsoProvider {
  const issuer = new URL(config.issuer);
  const { clientId, clientSecret, groupsClaims, redirectUri } = config;
  let known: { client: oidc.Configuration; until: number } | undefined;

  /** Not at start: agents must be served while the provider is down. */
  async function discover(): Promise<oidc.Configuration> {
    if (known && known.until > Date.now()) return known.client;
    const client = await oidc.discovery(issuer, clientId, undefined, clientAuth(clientSecret), {
      timeout: TIMEOUT_SECONDS,
      execute: [oidc.enableNonRepudiationChecks, ...(issuer.protocol === 'http:' ? [oidc.allowInsecureRequests] : [])],
    });
    known = { client, until: Date.now() + DISCOVERY_KEPT_MS };
    return client;
  }

  return {
    async begin(again) {
      const client = await discover();
      const checks = { state: oidc.randomState(), nonce: oidc.randomNonce(), verifier: oidc.randomPKCECodeVerifier() };
      const offersGroups = client.serverMetadata().scopes_supported?.includes('groups');
      const url = oidc.buildAuthorizationUrl(client, {
        redirect_uri: redirectUri,
        scope: config.scopes ?? `openid email profile${offersGroups ? ' groups' : ''}`,
        state: checks.state,
        nonce: checks.nonce,
        code_challenge: await oidc.calculatePKCECodeChallenge(checks.verifier),
        code_challenge_method: 'S256',
        ...(again && { prompt: 'login' }),
      });
      return { url: url.href, checks };
    },

    async identify(search, { state, nonce, verifier }) {
      const client = await discover();
      const tokens = await oidc.authorizationCodeGrant(client, new URL(redirectUri + search), {
        expectedState: state,
        expectedNonce: nonce,
        pkceCodeVerifier: verifier,
      });
      const token = tokens.claims() as oidc.IDToken;
      const whole =
        token.email !== undefined &&
        verificationIn(token) !== undefined &&
        groupsClaims.every((name) => claimAt(token, name));
      const info: Claims =
        whole || !client.serverMetadata().userinfo_endpoint
          ? {}
          : await oidc.fetchUserInfo(client, tokens.access_token, token.sub);
      // An address and the word that it is verified must come from one source.
      const mail = verificationIn(token) === undefined && info.email !== undefined ? info : token;
      const emailVerified = [true, 'true'].includes(verificationIn(mail) as boolean | string);
      // Anyone can claim an address, so only a verified one may stand in for a group.
      const address = emailVerified && typeof mail.email === 'string' ? mail.email.toLowerCase() : undefined;
      const listed = (name: string): unknown =>
        name === 'email' ? address : (claimAt(token, name) ?? claimAt(info, name));
      const withheld = groupsClaims.some(
        (name) => !listed(name) && (isWithheld(token, name) || isWithheld(info, name)),
      );
      return {
        issuer: token.iss,
        subject: token.sub,
        email: mail.email,
        emailVerified,
        name: token.name ?? info.name,
        groups: withheld ? undefined : groupsClaims.flatMap(listed).filter((group) => typeof group === 'string'),
      };
    },
  };
}
