/** Scripts, styles and fonts, as the build compressed them. Next would gzip each one again for every visitor. */
import { serveStatic } from '@hono/node-server/serve-static';
import type { MiddlewareHandler } from 'hono';
import { PACKAGE_ROOT } from '@/lib/server/platform/package-root';
import { HEADERS } from './page-headers';

/** An asset's name changes with its content. */
export const FOR_EVER = 'public, max-age=31536000, immutable';

export const serveAsset: MiddlewareHandler = serveStatic({
  root: PACKAGE_ROOT,
  rewriteRequestPath: (path) => path.replace('/_next/', '/.next/'),
  precompressed: true,
  onFound(_path, c) {
    for (const [name, value] of HEADERS) c.header(name, value);
    c.header('cache-control', FOR_EVER);
  },
});
