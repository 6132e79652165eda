/** Routes know nothing of the path in `--public-url`. A proxy may pass it on or take it off, and both reach them. */
import type { IncomingMessage } from 'node:http';

export function stripBasePath(basePath: string, request: IncomingMessage): void {
  if (!basePath || !request.url?.startsWith(basePath)) return;
  const rest = request.url.slice(basePath.length);
  if (rest.startsWith('/')) request.url = rest;
  else if (rest === '' || rest.startsWith('?')) request.url = `/${rest}`;
}
