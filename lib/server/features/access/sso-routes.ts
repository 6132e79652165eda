/**
 * Single sign-on. Both routes are page loads, so each ends in a redirect, and a failure goes to the sign-in page as a
 * code. What is under way is kept in the browser's cookie, so any server can finish what another began.
 */
import type { Context } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { z } from 'zod';
import type { SsoFailure } from '@/lib/api/access/access';
import { SINGLE_SIGN_ON } from '@/lib/api/access/routes';
import { paths } from '@/lib/api/paths';
import { returnPath } from '@/lib/api/return-path';
import { Refusal } from '@/lib/domain/refusal';
import { addressOf } from '@/lib/server/platform/http/allow';
import type { AppEnv } from '@/lib/server/platform/http/env';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { SSO_CALLBACK, type SsoConfig } from '@/lib/server/platform/sso-settings';
import type { AccessNeeds } from './needs';
import type { SsoProvider } from './sso-provider';
import { signInBySso } from './sso-sign-in';

const FLOW_SECONDS = 15 * 60;
/** A cookie holds 4 KB. */
const LONGEST_RETURN = 1000;

/** The provider's OAuth code, such as `invalid_client`, is in its body or in a challenge. */
interface ProviderError {
  error?: string;
  cause?: { message?: string; 0?: { parameters?: { error?: string } } };
}

const flowCookie = z.object({ state: z.string(), nonce: z.string(), verifier: z.string(), next: z.string() });

/** One for each tab that is signing in. */
const cookieName = (state: string): string => `drydock-sso-${state.replace(/\W/g, '').slice(0, 8)}`;

export function ssoRoutes(services: AccessNeeds): App {
  const { config, log } = services;
  const secure = config.publicUrl?.startsWith('https:');
  const prefix = secure ? 'secure' : undefined;
  const cookie = { path: config.basePath + SSO_CALLBACK, httpOnly: true, sameSite: 'Lax', secure, prefix } as const;
  let loading: Promise<SsoProvider> | undefined;

  function settings(): SsoConfig {
    if (!config.sso) throw new Refusal('not_found', 'Single sign-on is not set up on this server.');
    return config.sso;
  }

  function provider(sso: SsoConfig): Promise<SsoProvider> {
    loading ??= import('./sso-provider').then(({ ssoProvider }) => ssoProvider(sso));
    return loading;
  }

  const fail = (c: Context<AppEnv>, failure: SsoFailure, next: string): Response =>
    c.redirect(config.basePath + paths.signIn(next === '/' ? undefined : next, failure));

  function providerFailed(c: Context<AppEnv>, error: unknown, next: string): Response {
    const { error: code, cause } = error as ProviderError;
    const answer = code ?? cause?.[0]?.parameters?.error;
    if (answer === 'access_denied') return fail(c, 'denied', next);
    log.warn({ error, answer, cause: cause?.message }, 'single sign-on failed');
    return fail(c, 'provider', next);
  }

  return serve(SINGLE_SIGN_ON, {
    async 'GET /api/sign-in/sso'({ c, query }) {
      const sso = settings();
      const asked = returnPath(query.next);
      const next = asked.length > LONGEST_RETURN ? '/' : asked;
      try {
        const { url, checks } = await (await provider(sso)).begin(query.again === 'true');
        const flow = new URLSearchParams({ ...checks, next });
        setCookie(c, cookieName(checks.state), `${flow}`, { ...cookie, maxAge: FLOW_SECONDS });
        return c.redirect(url);
      } catch (error) {
        return providerFailed(c, error, next);
      }
    },
    async 'GET /api/sign-in/sso/callback'({ c, query }) {
      const sso = settings();
      const state = query.state ?? '';
      const flow = flowCookie.safeParse(
        Object.fromEntries(new URLSearchParams(getCookie(c, cookieName(state), prefix))),
      ).data;
      if (flow?.state !== state) return fail(c, 'expired', '/');
      deleteCookie(c, cookieName(state), cookie);
      const next = returnPath(flow.next);
      const who = await (await provider(sso))
        .identify(new URL(c.req.url).search, flow)
        .catch((error: unknown) => providerFailed(c, error, next));
      if (!('subject' in who)) return who;
      const outcome = await signInBySso(services, sso, who, addressOf(c));
      services.tokens.forget();
      if (typeof outcome === 'string') return fail(c, outcome, next);
      for (const value of outcome) c.header('set-cookie', value, { append: true });
      return c.redirect(config.basePath + next);
    },
  });
}
