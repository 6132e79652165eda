/**
 * Next, over the one prebuilt and possibly read-only build. Next fixes `basePath` when it builds, so under a base path
 * the three places that name an asset are each told at run time: the renderer, the lists of each component's scripts,
 * and the browser's script loader. `e2e/base-path.spec.ts` fails if a new version of Next moves one of them.
 */
import { readdirSync, readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { BASE_PATH_GLOBAL } from '@/lib/api/base-path';
import { PACKAGE_ROOT } from '@/lib/server/platform/package-root';
import { FOR_EVER } from './assets';

export type Listener = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

type ReadManifest = (...where: unknown[]) => object | undefined;

/** Next freezes the manifests that it reads, so the module that reads them is wrapped before Next loads. */
function rebaseManifests(basePath: string): void {
  const load = createRequire(import.meta.url);
  const path = load.resolve('next/dist/server/load-manifest.external.js');
  const original = load(path) as Record<'evalManifest' | 'evalManifestFromRelativePath', ReadManifest>;
  const copies = new WeakMap<object, object>();
  const rebased =
    (read: ReadManifest): ReadManifest =>
    (...where) => {
      const manifest = read(...where);
      if (manifest && !copies.has(manifest)) {
        copies.set(manifest, JSON.parse(JSON.stringify(manifest).replaceAll('"/_next/', `"${basePath}/_next/`)));
      }
      return manifest && copies.get(manifest);
    };
  (load.cache[path] as NodeJS.Module).exports = {
    ...original,
    evalManifest: rebased(original.evalManifest),
    evalManifestFromRelativePath: rebased(original.evalManifestFromRelativePath),
  };
}

export const LOADER = /turbopack-[^/]*\.js$/;

/** Turbopack's loader by its address. No other module runs before it, so what it is told holds for them all. */
function rebasedLoaders(basePath: string): Map<string, string> {
  const folder = join(PACKAGE_ROOT, '.next/static/chunks');
  const globals = { [BASE_PATH_GLOBAL]: basePath, TURBOPACK_CHUNK_BASE_PATH: `${basePath}/_next/` };
  return new Map(
    readdirSync(folder)
      .filter((name) => LOADER.test(name))
      .map((name) => [
        `/_next/static/chunks/${name}`,
        `Object.assign(self,${JSON.stringify(globals)});${readFileSync(join(folder, name), 'utf8')}`,
      ]),
  );
}

const SCRIPT_HEADERS = {
  'content-type': 'text/javascript; charset=utf-8',
  'cache-control': FOR_EVER,
};

async function startNext(): Promise<Listener> {
  const { default: next } = await import('next');
  const app = next({ dev: false, dir: PACKAGE_ROOT });
  await app.prepare();
  return app.getRequestHandler();
}

/** Requests reach the listener with the base path taken off. */
export async function loadNext(basePath: string): Promise<Listener> {
  if (!basePath) return startNext();
  // `next.config.mjs` reads it too.
  Object.assign(globalThis, { [BASE_PATH_GLOBAL]: basePath });
  rebaseManifests(basePath);
  const loaders = rebasedLoaders(basePath);
  const handle = await startNext();
  return async (request, response) => {
    const [path = ''] = (request.url ?? '').split('?');
    const loader = loaders.get(path);
    if (loader) return void response.writeHead(200, SCRIPT_HEADERS).end(loader);
    // The browser's router matches routes against this, and would otherwise take the base path for a segment.
    if (request.headers.rsc) response.setHeader('x-nextjs-rewritten-path', path);
    return handle(request, response);
  };
}
