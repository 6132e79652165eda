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
  groups: string[];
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
  return (server, ...rest) => {
    const basic = server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
    return (basic ? oidc.ClientSecretBasic : oidc.ClientSecretPost)(secret)(server, ...rest);
  };
}

/** By its whole name, which may be a URL with dots in it, or else as a path such as `realm_access.roles`. */
function claimAt(claims: Claims, name: string): unknown {
  return claims[name] ?? name.split('.').reduce<unknown>((inner, key) => (inner as Claims | null)?.[key], claims);
}

export function ssoProvider(config: SsoConfig): SsoProvider {
  const issuer = new URL(config.issuer);
  const { clientId, clientSecret, groupsClaim, redirectUri } = config;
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
      const whole = token.email !== undefined && token.email_verified !== undefined && claimAt(token, groupsClaim);
      const info: Claims =
        whole || !client.serverMetadata().userinfo_endpoint
          ? {}
          : await oidc.fetchUserInfo(client, tokens.access_token, token.sub);
      // An address and the word that it is verified must come from one source.
      const mail = token.email_verified === undefined && info.email !== undefined ? info : token;
      return {
        issuer: token.iss,
        subject: token.sub,
        email: mail.email,
        emailVerified: mail.email_verified === true || mail.email_verified === 'true',
        name: token.name ?? info.name,
        groups: [claimAt(token, groupsClaim) ?? claimAt(info, groupsClaim)]
          .flat()
          .filter((group) => typeof group === 'string'),
      };
    },
  };
}
