import { CornerDownRight, GitFork, History, type LucideIcon, Zap } from 'lucide-react';
import type { ReactNode } from 'react';
import { TONE_TEXT, type Tone } from '@/components/ui/tone';
import type { StepMarker } from '@/lib/api/runs/timeline';

const LOOKS = {
  replayed: {
    word: 'Replayed',
    icon: History,
    tone: 'info',
    meaning: 'Answered from the log. Nothing ran, and nothing was paid for.',
  },
  live: { word: 'Live', icon: Zap, tone: 'good', meaning: 'Really ran in this attempt.' },
  forked: { word: 'Forked', icon: GitFork, tone: 'fork', meaning: 'Came after this attempt left the recorded path.' },
  picked_up: {
    word: 'Picked up',
    icon: CornerDownRight,
    tone: 'neutral',
    meaning: 'Left open by an earlier attempt, and asked for again.',
  },
} satisfies Record<string, { word: string; icon: LucideIcon; tone: Tone; meaning: string }>;

type Name = keyof typeof LOOKS;

/** As the client names them: a copy is replayed, and a live step after a fork is forked. */
function namesOf({ how, forked }: StepMarker): Name[] {
  if (how === 'replayed' || how === 'picked_up') return [how];
  if (how === 'copied') return forked ? ['replayed', 'forked'] : ['replayed'];
  return [forked ? 'forked' : 'live'];
}

export function MarkerWord({ name, children }: { name: Name; children?: ReactNode }): ReactNode {
  const { word, icon: Icon, tone, meaning } = LOOKS[name];
  return (
    <span
      title={meaning}
      className={`inline-flex items-center gap-1 text-xs font-medium whitespace-nowrap ${TONE_TEXT[tone]}`}
    >
      <Icon className="size-3.25" />
      {children ?? word}
    </span>
  );
}

export function Marker({ marker }: { marker: StepMarker }): ReactNode {
  return (
    <>
      {namesOf(marker).map((name) => (
        <MarkerWord key={name} name={name} />
      ))}
      {marker.inferred && <span className="text-xs text-muted">inferred</span>}
    </>
  );
}

export function MarkerLegend(): ReactNode {
  return (
    <dl className="grid grid-cols-[auto_1fr] items-start gap-x-4 gap-y-1.5 text-sm">
      {(['live', 'replayed', 'forked'] as const).map((name) => (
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
