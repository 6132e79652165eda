import { CornerDownRight, GitFork, Hand, History, type LucideIcon, Zap } from 'lucide-react';
import type { ReactNode } from 'react';
import { TONE_TEXT, type Tone } from '@/components/ui/tone';
import type { Step, StepMarker } from '@/lib/api/runs/timeline';
import { formatCount } from '@/lib/client/format';

const LOOKS = {
  replayed: {
    word: 'Replayed',
    icon: History,
    tone: 'info',
    meaning: 'Answered from the log, at no cost.',
  },
  live: { word: 'Live', icon: Zap, tone: 'good', meaning: 'Really ran.' },
  unsent: { word: 'Asked for', icon: Hand, tone: 'neutral', meaning: 'A write that is held, or was not sent.' },
  forked: {
    word: 'Forked',
    icon: GitFork,
    tone: 'fork',
    meaning: 'Ran after the same request had taken a different path.',
  },
  picked_up: {
    word: 'Picked up',
    icon: CornerDownRight,
    tone: 'neutral',
    meaning: 'Left open by an earlier attempt, and asked for again.',
  },
} satisfies Record<string, { word: string; icon: LucideIcon; tone: Tone; meaning: string }>;

type Name = keyof typeof LOOKS;

/** A copy is replayed. The client calls every step of a later turn forked, and a reader is told so only of a divergence. */
function nameOf({ how, diverged }: StepMarker): Name {
  if (how === 'copied') return 'replayed';
  return how === 'live' && diverged ? 'forked' : how;
}

export const markerWord = (name: Name): string => LOOKS[name].word;

export function MarkerWord({ name, title, children }: { name: Name; title?: string; children?: ReactNode }): ReactNode {
  const { word, icon: Icon, tone, meaning } = LOOKS[name];
  return (
    <span
      title={title ?? meaning}
      className={`inline-flex items-center gap-1 text-xs font-medium whitespace-nowrap ${TONE_TEXT[tone]}`}
    >
      <Icon className="size-3.25" />
      {children ?? word}
    </span>
  );
}

/** How a step was first recorded, and under that, how often it has been replayed since. */
export function Marker({ marker, replays }: Pick<Step, 'marker' | 'replays'>): ReactNode {
  const name = marker && nameOf(marker);
  const count = (replays?.count ?? 0) + (name === 'replayed' ? 1 : 0);
  return (
    <>
      {name && !(replays && name === 'replayed') && <MarkerWord name={name} />}
      {replays ? (
        <MarkerWord name="replayed" title={`${count > 1 ? 'Last replayed' : 'Replayed'} by attempt ${replays.last}`}>
          Replayed{count > 1 && ` ×${formatCount(count)}`}
        </MarkerWord>
      ) : (
        marker?.inferred && <span className="text-xs text-muted">inferred</span>
      )}
    </>
  );
}

export function MarkerLegend(): ReactNode {
  return (
    <dl className="grid grid-cols-[auto_1fr] items-start gap-x-4 gap-y-1.5 text-sm">
      {(['live', 'replayed', 'forked', 'unsent'] as const).map((name) => (
        <div key={name} className="contents">
          <dt className="flex h-5">
            <MarkerWord name={name} />
          </dt>
          <dd className="text-muted">{LOOKS[name].meaning}</dd>
        </div>
      ))}
    </dl>
  );
}
