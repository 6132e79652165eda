/** Everything a server is told from outside. Flags and the environment are read here and nowhere else. */
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { LIMITS } from '@/lib/domain/limits';
import { isNetwork } from './address';
import { ssoConfig, ssoFlags } from './sso-settings';

export type Config = ReturnType<typeof readConfig>;

const seconds = z
  .string()
  .regex(/^\d{1,9}(\.\d+)?$/, 'must be a number of seconds')
  .transform((text) => Math.round(Number(text) * 1000));
const PORT = 'must be a whole number from 0 to 65535';

const pathOf = (url: string): string => new URL(url).pathname.replace(/\/+$/, '');
/** Under one of these, a request with the path taken off could not be told from one that still has it. */
const OWN_PATHS =
  /^\/(v1|api|healthz|readyz|metrics|_next|icon\.svg|inbox|runs|audit|settings|join|reset|sign-in)(\/|$)/;

const publicUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL', abort: true })
  .refine((url) => !/[?#@]/.test(url), 'must have no query, fragment or credentials')
  .refine((url) => /^(\/[\w.~-]+)*$/.test(pathOf(url)), 'must have a path of letters, digits and . _ ~ -')
  .refine(
    (url) => !OWN_PATHS.test(pathOf(url)) && !pathOf(url).includes('/_next'),
    'must not have a path that Drydock itself uses, such as /api or /runs',
  )
  .transform((url) => new URL(url).origin + pathOf(url));

const postgresUrl = z.string().regex(/^postgres(ql)?:\/\//, 'must start with postgres://');

const settings = ssoFlags.extend({
  host: z.string().min(1, 'must not be empty').default('127.0.0.1'),
  port: z.string().regex(/^\d+$/, PORT).transform(Number).pipe(z.number().max(65535, PORT)).default(8080),
  data: z.string().min(1, 'must not be empty').default('.drydock'),
  tools: z.array(z.string()).default([]),
  leaseTtl: seconds.pipe(z.number().positive('must be above 0 seconds')).default(60_000),
  retryWindow: seconds.default(86_400_000),
  overdueAfter: seconds.pipe(z.number().positive('must be above 0 seconds')).default(900_000),
  auditDir: z.string().min(1, 'must not be empty').optional(),
  checkpointEvery: seconds.default(86_400_000),
  publicUrl: publicUrl.optional(),
  trustProxy: z.array(z.string().refine(isNetwork, 'must be an IP address, or a range such as 10.0.0.0/8')).default([]),
  rateLimit: z
    .string()
    .regex(/^[1-9]\d{0,8}$/, 'must be a whole number above 0')
    .transform(Number)
    .default(LIMITS.requestsPerSecond),
  DATABASE_URL: postgresUrl.optional(),
  DATABASE_LISTEN_URL: postgresUrl.optional(),
  DRYDOCK_ADMIN_TOKEN: z
    .string()
    .regex(/^[\w.~-]{16,}$/, 'must be at least 16 characters, from letters, digits and . _ ~ -')
    .optional(),
  DRYDOCK_SESSION_SECRET: z.string().min(32, 'must be at least 32 characters').optional(),
  DRYDOCK_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
});

const asTyped = (key: string): string =>
  /^[A-Z]/.test(key) ? key : `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** Named after the database, and any schema in its URL, because one store's checkpoints would show another as broken. */
function auditFolder(databaseUrl: string | undefined): string {
  if (!databaseUrl) return 'audit';
  const schema = /[?&]search_path=(?!public\b)(\w+)/.exec(databaseUrl)?.[1];
  return `audit-${/\/([\w.-]+)(?:\?|$)/.exec(databaseUrl)?.[1] ?? 'postgres'}${schema ? `.${schema}` : ''}`;
}

/** `flags` are the command's options as typed, under their camel-case names. */
export function readConfig(flags: Record<string, unknown>, env: Record<string, string | undefined>) {
  const parsed = settings.safeParse({
    publicUrl: env.DRYDOCK_PUBLIC_URL || undefined,
    ...flags,
    DATABASE_URL: env.DATABASE_URL || undefined,
    DATABASE_LISTEN_URL: env.DATABASE_LISTEN_URL || undefined,
    DRYDOCK_ADMIN_TOKEN: env.DRYDOCK_ADMIN_TOKEN || undefined,
    DRYDOCK_SESSION_SECRET: env.DRYDOCK_SESSION_SECRET || undefined,
    DRYDOCK_OIDC_CLIENT_SECRET: env.DRYDOCK_OIDC_CLIENT_SECRET || undefined,
    DRYDOCK_LOG_LEVEL: env.DRYDOCK_LOG_LEVEL || undefined,
  });
  if (!parsed.success) {
    throw new Error(
      parsed.error.issues.map(({ path, message }) => `${asTyped(String(path[0]))} ${message}`).join('; '),
    );
  }
  const { data } = parsed;
  return {
    host: data.host,
    port: data.port,
    /** Holds the embedded database. Unused when `databaseUrl` is set. */
    dataDir: resolve(data.data),
    databaseUrl: data.DATABASE_URL,
    /** The same database without a pooler in transaction mode, for the one connection that hears from other servers. */
    databaseListenUrl: data.DATABASE_LISTEN_URL,
    /** Declaration files, or folders of them. */
    tools: data.tools,
    leaseTtlMs: data.leaseTtl,
    retryWindowMs: data.retryWindow,
    /** How long a case may wait before it is alerted as overdue. */
    overdueMs: data.overdueAfter,
    /** Holds the signing key and the checkpoints. */
    auditDir: resolve(data.auditDir ?? join(data.data, auditFolder(data.DATABASE_URL))),
    /** 0 for never. */
    checkpointEveryMs: data.checkpointEvery,
    /** Where people reach the console, when that is not the address it listens on. It has no final slash. */
    publicUrl: data.publicUrl,
    /** The path of `publicUrl`, such as `/drydock`, or else empty. */
    basePath: data.publicUrl ? pathOf(data.publicUrl) : '',
    /** Addresses and ranges whose `X-Forwarded-For` is believed. */
    trustedProxies: data.trustProxy,
    /** Requests a second for one token or person. */
    rateLimit: data.rateLimit,
    sso: ssoConfig(data, data.publicUrl),
    adminToken: data.DRYDOCK_ADMIN_TOKEN,
    /** Signs session cookies. Without it, one is made and kept in the database. */
    sessionSecret: data.DRYDOCK_SESSION_SECRET,
    logLevel: data.DRYDOCK_LOG_LEVEL,
    /** Anyone on this machine may sign in with one click, and nothing waits for the disk. Only `drydock demo` sets it. */
    demo: false,
  };
}
