export const ALERT_FORMATS = ['webhook', 'slack', 'pagerduty'] as const;
export type AlertFormat = (typeof ALERT_FORMATS)[number];

export const ALERT_WORDS = {
  parked: 'Needs a person',
  overdue: 'Overdue',
  approval_needed: 'Needs a second person',
  rejected: 'Request rejected',
  escalated: 'Escalated',
  handed_over: 'Handed over',
  resolved: 'Resolved',
  abandoned: 'Abandoned',
  continued: 'Settled by the agent',
  outage: 'Outage',
  outage_over: 'Outage over',
  checkpoint: 'Checkpoint',
  test: 'Test',
} as const;
export type AlertKind = keyof typeof ALERT_WORDS;

export const CLOSING_KINDS: AlertKind[] = ['resolved', 'abandoned', 'continued'];

export const PAGERDUTY_URL = 'https://events.pagerduty.com/v2/enqueue';
