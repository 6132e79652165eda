import { expect, test } from 'vitest';
import { readConfig } from './config';

test('by default, only this machine is served, and nobody has a token', () => {
  const config = readConfig({}, { DATABASE_URL: '', DRYDOCK_ADMIN_TOKEN: '' });
  expect(config).toMatchObject({
    host: '127.0.0.1',
    port: 8080,
    databaseUrl: undefined,
    adminToken: undefined,
    demo: false,
  });
  expect([config.leaseTtlMs, config.retryWindowMs]).toEqual([60_000, 86_400_000]);
});

test.each([
  [{ port: '80x' }, {}, '--port'],
  [{ port: '65536' }, {}, '--port'],
  [{ leaseTtl: '0' }, {}, '--lease-ttl'],
  [{ retryWindow: 'soon' }, {}, '--retry-window'],
  [{ retryWindow: '' }, {}, '--retry-window'],
  [{ publicUrl: 'console.example' }, {}, '--public-url'],
  [{ publicUrl: 'https://console.example/drydock?x=1' }, {}, '--public-url'],
  [{ publicUrl: 'https://console.example/a"b' }, {}, '--public-url'],
  [{ publicUrl: 'https://console.example/api/drydock' }, {}, '--public-url'],
  [{ trustProxy: ['10.0.0.0/33'] }, {}, '--trust-proxy'],
  [{ rateLimit: '0' }, {}, '--rate-limit'],
  [{ oidcIssuer: 'http://id.example' }, {}, '--oidc-issuer'],
  [{ oidcProject: ['Billing Team=billing'] }, {}, '--oidc-project'],
  [{ oidcRole: ['agent=robots'] }, {}, '--oidc-role'],
  [{ oidcIssuer: 'https://id.example', oidcClientId: 'x' }, {}, '--oidc-role and --public-url'],
  [{}, { DATABASE_URL: 'mysql://host' }, 'DATABASE_URL'],
  [{}, { DRYDOCK_ADMIN_TOKEN: 'short' }, 'DRYDOCK_ADMIN_TOKEN'],
])('names the bad setting in %j %j', (flags, env, name) => {
  expect(() => readConfig(flags, env)).toThrow(`${name} must`);
});
