import {
  Ban,
  Check,
  CircleDot,
  CirclePause,
  CircleX,
  Hand,
  Hourglass,
  type LucideIcon,
  MessageCircle,
  OctagonAlert,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Badge } from '@/components/ui/badge';
import type { Tone } from '@/components/ui/tone';
import type { RunState } from '@/lib/domain/driving/causes';
import type { Status } from '@/lib/domain/log/event-kinds';

interface Look {
  label: string;
  icon: LucideIcon;
  tone: Tone;
  meaning: string;
}

export const STATE_LOOKS: Record<RunState, Look> = {
  parked: { label: 'Parked', icon: Hand, tone: 'accent', meaning: 'Needs a person before it can go on' },
  blocked: { label: 'Blocked', icon: OctagonAlert, tone: 'accent', meaning: 'A failed call bars new turns' },
  stalled: {
    label: 'Stalled',
    icon: CirclePause,
    tone: 'neutral',
    meaning: 'Its agent stopped; the next invoke picks it up',
  },
  in_flight: { label: 'In flight', icon: CircleDot, tone: 'info', meaning: 'An agent is running it now' },
  waiting: { label: 'Waiting', icon: Hourglass, tone: 'neutral', meaning: 'Waiting for a timer or a signal' },
  idle: { label: 'Idle', icon: MessageCircle, tone: 'neutral', meaning: 'Not running, and open for more turns' },
  closed: { label: 'Closed', icon: Check, tone: 'neutral', meaning: 'Takes no more turns' },
};

const ENDINGS: Partial<Record<Status, Partial<Look>>> = {
  failed: { label: 'Closed · failed', icon: CircleX, tone: 'danger' },
  abandoned: { label: 'Closed · abandoned', icon: Ban },
};

export const isStuck = (state: RunState): boolean => state === 'parked' || state === 'blocked' || state === 'stalled';

export function StateBadge({ state, status }: { state: RunState; status?: Status }): ReactNode {
  const { label, icon, tone, meaning } = { ...STATE_LOOKS[state], ...(status && ENDINGS[status]) };
  return (
    <Badge tone={tone} icon={icon} title={meaning}>
      {label}
    </Badge>
  );
}
