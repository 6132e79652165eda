/** A message as the requests that each kind of receiver takes. Recorded text is never read as markup. */

import { createHmac } from 'node:crypto';
import type { AlertFormat } from '@/lib/api/alerts/alerts';
import { clip } from '@/lib/json/clip';
import type { Message } from './message';

export interface Post {
  body: string;
  headers?: Record<string, string>;
}

export const SECRET_PREFIX = 'whsec_';

/** `id` is the same on every try, so that a receiver can drop a repeat. */
type Write = (message: Message, secret: string, id: string) => Post[];

/** Standard Webhooks, version 1 signatures. */
const webhook: Write = ({ kind, at, data }, secret, id) => {
  const type = kind === 'test' ? 'endpoint.test' : kind === 'checkpoint' ? 'checkpoint.signed' : `run.${kind}`;
  const body = JSON.stringify({ type, timestamp: new Date(at).toISOString(), data });
  const sentAt = String(Math.floor(Date.now() / 1000));
  const key = Buffer.from(secret.slice(SECRET_PREFIX.length), 'base64');
  const signature = createHmac('sha256', key).update(`${id}.${sentAt}.${body}`).digest('base64');
  return [{ body, headers: { 'webhook-id': id, 'webhook-timestamp': sentAt, 'webhook-signature': `v1,${signature}` } }];
};

/** Slack reads these three as control characters: `<!channel>` would notify everyone. */
const escapeSlack = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

const slack: Write = ({ title, detail, note, link }) => {
  const plain = (text: string): object => ({ type: 'plain_text', text: escapeSlack(clip(text, 500)), emoji: false });
  const blocks = [
    { type: 'section', text: plain(title) },
    { type: 'context', elements: [plain(detail)] },
    ...(note ? [{ type: 'section', text: plain(note) }] : []),
    { type: 'section', text: { type: 'mrkdwn', text: `<${link}|Open in Drydock>`, verbatim: true } },
  ];
  return [{ body: JSON.stringify({ text: escapeSlack(title), mrkdwn: false, unfurl_links: false, blocks }) }];
};

/** Events API v2. A test opens an incident and closes it again. */
const pagerduty: Write = ({ kind, at, title, detail, link, incidents, data }, routing_key) => {
  const event = (event_action: string, dedup_key: string, more?: object): Post => ({
    body: JSON.stringify({ routing_key, event_action, dedup_key, ...more }),
  });
  const resolves = incidents.resolve.map((key) => event('resolve', key));
  if (!incidents.trigger) return resolves;
  const trigger = event('trigger', incidents.trigger, {
    payload: {
      summary: clip(title, 1024),
      source: new URL(link).host,
      severity: kind === 'test' ? 'info' : 'critical',
      timestamp: new Date(at).toISOString(),
      class: kind,
      custom_details: { detail, ...data },
    },
    client: 'Drydock',
    client_url: link,
    links: [{ href: link, text: 'Open in Drydock' }],
  });
  return [trigger, ...resolves];
};

interface Format {
  write: Write;
  /** The pause after each request that keeps within the service's rate limit. With none, requests go side by side. */
  gapMs: number;
  /** A program wants every alert. People want an outage as one. */
  foldsOutages: boolean;
  /** The status by which the service says that a request is invalid, and will always be. */
  invalid?: number;
}

export const FORMATS: Record<AlertFormat, Format> = {
  webhook: { write: webhook, gapMs: 0, foldsOutages: false },
  slack: { write: slack, gapMs: 1000, foldsOutages: true, invalid: 400 },
  pagerduty: { write: pagerduty, gapMs: 500, foldsOutages: true, invalid: 400 },
};
