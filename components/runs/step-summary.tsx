/** How a step reads in a line, on the timeline and on either side of a comparison. */

import {
  Box,
  Circle,
  CircleHelp,
  Copy,
  CornerUpLeft,
  Eye,
  Flag,
  GitBranch,
  Hand,
  List,
  type LucideIcon,
  MessageSquareText,
  PencilLine,
  PenLine,
  Play,
  Repeat2,
  SearchCheck,
  SkipForward,
  Sparkle,
  Split,
  UserCheck,
  X,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Badge } from '@/components/ui/badge';
import { classes } from '@/components/ui/classes';
import type { RunDetail } from '@/lib/api/runs/runs';
import type { Step } from '@/lib/api/runs/timeline';
import { changesThings } from '@/lib/domain/driving/calls';
import type { RunState } from '@/lib/domain/driving/causes';
import type { Completion, Intent, RunEvent } from '@/lib/domain/log/events';
import { LaneFlags, LaneWork } from './lane-summary';

const CALLS: Record<NonNullable<Step['call']>, { label: string; icon: LucideIcon }> = {
  model: { label: 'Model', icon: Sparkle },
  read: { label: 'Read', icon: Eye },
  idempotent: { label: 'Idempotent', icon: PenLine },
  write: { label: 'Write', icon: PenLine },
};

const EVENT_ICONS: Record<Exclude<RunEvent['kind'], (Intent | Completion)['kind']>, LucideIcon> = {
  RunStarted: Play,
  GraphRunStarted: Play,
  RunCompleted: Flag,
  RunFailed: Flag,
  RunAbandoned: Flag,
  NodeEntered: Box,
  NodeExited: CornerUpLeft,
  NodeSkipped: SkipForward,
  BranchTaken: Split,
  MapFannedOut: List,
  MapIterationStarted: GitBranch,
  FoldIterationStarted: Repeat2,
  FoldConverged: Flag,
  MapIterationJoined: Circle,
  FoldIterationJoined: Circle,
  NowObserved: Circle,
  RandomObserved: Circle,
  Suspended: Circle,
  Resumed: Circle,
  SleepStarted: Circle,
  SleepCompleted: Circle,
  BudgetExceeded: Circle,
  RunRedriven: Circle,
  Unknown: Circle,
};

export const isWrite = ({ call }: Step): boolean => call !== undefined && changesThings(call);

export function kindOf({ call, outcome, kind }: Step): { label: string; icon: LucideIcon } {
  if (outcome === 'answer') return { label: 'Answer', icon: MessageSquareText };
  return call
    ? CALLS[call]
    : { label: 'Event', icon: EVENT_ICONS[kind as keyof typeof EVENT_ICONS] ?? EVENT_ICONS.Unknown };
}

/** A write that really ran is the one solid icon, so a scan down a run finds what it changed. */
export function StepIcon({ step }: { step: Step }): ReactNode {
  const { icon: Icon, label } = kindOf(step);
  const solid = step.lane ? step.lane.writes > 0 && !step.lane.inherited : isWrite(step) && step.copyOf === undefined;
  return (
    <Icon
      role="img"
      aria-label={label}
      className={classes(
        'size-6 shrink-0 rounded-md p-1.25',
        solid ? 'bg-ink text-surface' : 'border bg-surface text-muted',
      )}
    />
  );
}

function OpenFlag({ step, state }: { step: Step; state: RunState }): ReactNode {
  if (state === 'in_flight') return <Badge tone="info">Running</Badge>;
  if (state === 'closed' && isWrite(step)) return <Badge tone="danger">Outcome unknown</Badge>;
  return (
    <Badge tone={state === 'parked' || state === 'blocked' ? 'accent' : 'neutral'}>
      {isWrite(step) ? 'Unconfirmed' : 'No result'}
    </Badge>
  );
}

export interface StepProps {
  step: Step;
  run: Pick<RunDetail, 'id' | 'state'> & { program?: boolean };
}

/** Whatever is out of the ordinary about a step. */
export function StepFlags({ step, run }: StepProps): ReactNode {
  return (
    <>
      {step.lane && <LaneFlags lane={step.lane} />}
      {step.outcome === 'open' && <OpenFlag step={step} state={run.state} />}
      {step.outcome === 'failed' && (
        <Badge tone="danger" icon={X}>
          Failed
        </Badge>
      )}
      {step.outcome === 'held' && (
        <Badge tone="accent" icon={Hand}>
          Held
        </Badge>
      )}
      {step.outcome === 'unsent' && <Badge icon={Hand}>Not sent</Badge>}
      {step.outcome === 'unknown' && (
        <Badge tone="accent" icon={CircleHelp}>
          May have happened
        </Badge>
      )}
      {step.copyOf !== undefined && <Badge icon={Copy}>{step.copyRun ? 'Copy' : `Copy of ${step.copyOf}`}</Badge>}
      {step.repeats !== undefined && (
        <Badge tone="accent" icon={Repeat2}>
          Repeated write
        </Badge>
      )}
      {step.by === 'operator' && <Badge icon={UserCheck}>By a person</Badge>}
      {step.by === 'provider' && <Badge icon={SearchCheck}>Found at the provider</Badge>}
      {step.corrected && (
        <Badge tone="accent" icon={PencilLine}>
          Corrected
        </Badge>
      )}
    </>
  );
}

export function StepTitle({ step, muted }: { step: Step; muted?: boolean }): ReactNode {
  if (step.lane) {
    return (
      <>
        <span className="text-muted">{step.title.replace(/ started$/, '')}: </span>
        <LaneWork lane={step.lane} />
      </>
    );
  }
  return (
    <span
      className={classes(
        muted ? 'text-muted' : 'text-ink',
        isWrite(step) || step.group ? 'font-semibold' : step.call !== 'model' && 'font-medium',
      )}
    >
      <VisibleText text={step.title} />
    </span>
  );
}
