/** The gate in front of every route: who is asking, and may their role do this? */
import type { MiddlewareHandler } from 'hono';
import { Refusal } from '@/lib/domain/refusal';
import { may, type Permission } from '@/lib/domain/roles';
import type { AppEnv } from './env';

export function allow(permission: Permission): MiddlewareHandler<AppEnv> {
  return (c, next) => {
    const { adminToken } = c.env.services.config;
    const header = c.req.header('authorization') ?? '';
    const token = header.startsWith('Basic ') ? atob(header.slice(6)).split(':')[1] : header.slice('Bearer '.length);
    if (!adminToken || token !== adminToken) throw new Refusal('unauthorized', 'Sign in, or send a valid token.');
    if (!may('admin', permission)) throw new Refusal('forbidden', 'Your role may not do this.');
    c.set('actor', { kind: 'token', id: 'environment', name: 'DRYDOCK_ADMIN_TOKEN', role: 'admin', person: 'host' });
    return next();
  };
}
