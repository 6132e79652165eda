import { z } from 'zod';
import { CREATED, manager, type Routes } from '@/lib/api/route';
import { projectLimit, writtenText } from '@/lib/api/vocabulary';
import * as alerts from './alert-answers';
import { ALERT_FORMATS } from './alerts';

export const endpointBody = z
  .object({
    name: writtenText.max(80, 'may be at most 80 characters'),
    format: z.enum(ALERT_FORMATS).default('webhook'),
    url: z
      .url({ protocol: /^https?$/, normalize: true, error: 'must be an http or https URL', abort: true })
      .refine((url) => !new URL(url).username && !new URL(url).password, 'must not hold a user name or password'),
    routingKey: z.string().trim().optional(),
    /** Left out, it is for the projects of whoever adds it. */
    projects: projectLimit.optional(),
  })
  .refine(({ format, routingKey = '' }) => format !== 'pagerduty' || /^\w{32}$/.test(routingKey), {
    path: ['routingKey'],
    error: 'must be an integration key of 32 characters',
  });

export const ALERTS = {
  'GET /api/alerts': manager('List alert endpoints and recent deliveries', { answer: alerts.alertSettings }),
  'POST /api/alerts/endpoints': manager('Add an alert endpoint', {
    body: endpointBody,
    ...CREATED,
    answer: alerts.createdEndpoint,
  }),
  'DELETE /api/alerts/endpoints/:id': manager('Remove an alert endpoint'),
  'POST /api/alerts/endpoints/:id/test': manager('Send a test alert', { answer: alerts.sendResult }),
} satisfies Routes;
