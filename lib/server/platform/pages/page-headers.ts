/** What a browser lets a page do. Only scripts that the server put there run, and nothing reaches another host. */
import { randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';

const policyWith = (nonce: string): string =>
  [
    "default-src 'none'",
    `script-src 'nonce-${nonce}' 'strict-dynamic'`,
    `style-src 'self' 'nonce-${nonce}'`,
    // Rows and bars are placed by attribute. A style cannot send anything out, as every source below is our own.
    "style-src-attr 'unsafe-inline'",
    "img-src 'self'",
    "manifest-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join('; ');

/** No other site may frame a confirm button, or learn a one-time link from `Referer`. */
export const HEADERS = new Map([
  ['x-frame-options', 'DENY'],
  ['x-content-type-options', 'nosniff'],
  ['referrer-policy', 'same-origin'],
  ['cross-origin-resource-policy', 'same-origin'],
]);

export function protectPage(request: IncomingMessage, response: ServerResponse): void {
  const policy = policyWith(randomBytes(16).toString('base64'));
  // Next takes the nonce for its tags from the request's copy.
  request.headers['content-security-policy'] = policy;
  response.setHeaders(HEADERS).setHeader('content-security-policy', policy);
}
