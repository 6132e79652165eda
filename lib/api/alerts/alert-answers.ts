/** Alert endpoints and their deliveries, as settings shows them. */
import { z } from 'zod';
import { keysOf } from '@/lib/api/vocabulary';
import { ALERT_FORMATS, ALERT_WORDS } from './alerts';

export const endpointView = z.object({
  id: z.string(),
  name: z.string(),
  format: z.enum(ALERT_FORMATS),
  /** Only the host, because the rest of a URL is often its credential. */
  host: z.string(),
  /** Absent if it hears of every project. */
  projects: z.array(z.string()).optional(),
  waiting: z.number(),
});
export type EndpointView = z.infer<typeof endpointView>;

export const deliveryView = z.object({
  id: z.string(),
  endpoint: z.string(),
  kind: keysOf(ALERT_WORDS),
  runId: z.string().nullable(),
  runName: z.string().optional(),
  seq: z.number().nullable(),
  at: z.number(),
  status: z.enum(['pending', 'delivered', 'failed']),
  tries: z.number(),
  nextAt: z.number(),
  result: z.string().nullable(),
});
export type DeliveryView = z.infer<typeof deliveryView>;

export const alertSettings = z.object({
  endpoints: z.array(endpointView),
  /** Newest first. */
  deliveries: z.array(deliveryView),
});
export type AlertSettings = z.infer<typeof alertSettings>;

export const createdEndpoint = z.object({
  id: z.string(),
  /** A webhook's signing secret, shown only now. */
  secret: z.string().optional(),
});
export type CreatedEndpoint = z.infer<typeof createdEndpoint>;

export const sendResult = z.object({ delivered: z.boolean(), result: z.string() });
export type SendResult = z.infer<typeof sendResult>;

/** A test can be `failed`, as can an alert that Slack or PagerDuty calls invalid. Anything else stays `pending` until its receiver takes it. */
export type DeliveryStatus = DeliveryView['status'];
