/** Stand-ins for Slack and PagerDuty, which refuse whatever the services' documentation says that they refuse. */
import { z } from 'zod';
import { addReceiver } from './receiver';
import type { TestServer } from './server';

const ROUTING_KEY = 'a'.repeat(32);

/** Gives whether one more request now would be over the limit. */
function rateLimit(most: number, windowMs: number) {
  const taken: number[] = [];
  return () => {
    const isOver = taken.filter((at) => at > performance.now() - windowMs).length >= most;
    if (!isOver) taken.push(performance.now());
    return isOver;
  };
}

const slackText = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('plain_text'), text: z.string().min(1).max(3000), emoji: z.boolean().optional() }),
  z.strictObject({ type: z.literal('mrkdwn'), text: z.string().min(1).max(3000), verbatim: z.boolean().optional() }),
]);
const slackBlock = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('section'), text: slackText }),
  z.strictObject({ type: z.literal('context'), elements: z.array(slackText).min(1).max(10) }),
]);
const slackMessage = z.object({ text: z.string().min(1).max(40_000), blocks: z.array(slackBlock).max(50) });

export async function addSlack(server: TestServer) {
  const isOver = rateLimit(1, 1000);
  const receiver = await addReceiver(server, { format: 'slack' }, (json) => {
    if (isOver()) return { status: 429, headers: { 'retry-after': '1' } };
    return slackMessage.safeParse(json).success ? undefined : { status: 400 };
  });
  return Object.assign(receiver, { messages: (): string[] => receiver.about('').map(({ json }) => json.text) });
}

const keys = { routing_key: z.literal(ROUTING_KEY), dedup_key: z.string().min(1).max(255) };
const pagerEvent = z.discriminatedUnion('event_action', [
  z.object({ ...keys, event_action: z.literal('resolve') }),
  z.object({
    ...keys,
    event_action: z.literal('trigger'),
    payload: z.object({
      summary: z.string().min(1).max(1024),
      source: z.string().min(1),
      severity: z.enum(['critical', 'error', 'warning', 'info']),
      timestamp: z.iso.datetime().optional(),
      custom_details: z.looseObject({}).optional(),
    }),
    links: z.array(z.object({ href: z.url(), text: z.string().optional() })).optional(),
  }),
]);

/** Only a trigger that opens an incident notifies anyone, as is so once each has been acknowledged. */
export async function addPagerDuty(server: TestServer, routingKey = ROUTING_KEY) {
  const isOver = rateLimit(120, 60_000);
  const [open, pages] = [new Set<string>(), [] as string[]];
  const receiver = await addReceiver(server, { format: 'pagerduty', routingKey }, (json, body) => {
    if (isOver()) return { status: 429 };
    if (Buffer.byteLength(body) > 512_000 || !pagerEvent.safeParse(json).success) return { status: 400 };
    if (json.event_action === 'resolve') open.delete(json.dedup_key);
    else if (!open.has(json.dedup_key)) {
      open.add(json.dedup_key);
      pages.push(json.payload.summary);
    }
    return { status: 202 };
  });
  return Object.assign(receiver, { open, pages });
}
