/**
 * The path that the console is served under, which is known only when the server starts. Every address in the code is
 * written without it, and gains it here as it is handed to the browser. The server sets the global in its own process,
 * and in the first script that a page runs.
 */
export const BASE_PATH_GLOBAL = 'DRYDOCK_BASE_PATH';

const basePath = (): string => (globalThis as { [BASE_PATH_GLOBAL]?: string })[BASE_PATH_GLOBAL] ?? '';

export const withBase = (path: string): string => (path.startsWith('/') ? basePath() + path : path);

/** A server's render already sees the address without it. */
export function withoutBase(path: string): string {
  return path.startsWith(`${basePath()}/`) ? path.slice(basePath().length) : path;
}

/** `path` with the parameters that have a value. */
export function withQuery(path: string, parameters: Record<string, string | number | null | undefined> = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value != null) query.set(name, String(value));
  return query.size > 0 ? `${path}?${query}` : path;
}
