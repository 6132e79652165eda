/** Alert endpoints and their deliveries, as settings shows them. */
export const ALERT_FORMATS = ['webhook', 'slack', 'pagerduty'] as const;
export type AlertFormat = (typeof ALERT_FORMATS)[number];

export const ALERT_WORDS = {
  parked: 'Needs a person',
  overdue: 'Overdue',
  approval_needed: 'Needs a second person',
  escalated: 'Escalated',
  resolved: 'Resolved',
  abandoned: 'Abandoned',
  continued: 'Settled by the agent',
  checkpoint: 'Checkpoint',
  test: 'Test',
} as const;
export type AlertKind = keyof typeof ALERT_WORDS;

/** Only a test is ever `failed`. Anything else stays `pending` until its receiver takes it. */
export type DeliveryStatus = 'pending' | 'delivered' | 'failed';

export const PAGERDUTY_URL = 'https://events.pagerduty.com/v2/enqueue';

export interface EndpointView {
  id: string;
  name: string;
  format: AlertFormat;
  /** Only the host, because the rest of a URL is often its credential. */
  host: string;
  waiting: number;
}

export interface DeliveryView {
  id: string;
  endpoint: string;
  kind: AlertKind;
  runId: string | null;
  runName?: string;
  seq: number | null;
  at: number;
  status: DeliveryStatus;
  tries: number;
  nextAt: number;
  result: string | null;
}

export interface AlertSettings {
  endpoints: EndpointView[];
  /** Newest first. */
  deliveries: DeliveryView[];
}

export interface CreatedEndpoint {
  id: string;
  /** A webhook's signing secret, shown only now. */
  secret?: string;
}

export interface SendResult {
  delivered: boolean;
  result: string;
}
