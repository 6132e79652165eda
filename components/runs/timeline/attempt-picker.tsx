import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Button } from '@/components/ui/button';
import { Chip } from '@/components/ui/chip';
import { RelativeTime } from '@/components/ui/time';
import { ATTEMPTS_PER_PAGE } from '@/lib/api/runs/paging';
import type { AttemptItem } from '@/lib/api/runs/timeline';
import { countOf, formatCount } from '@/lib/client/format';
import { MarkerWord, markerWord } from './marker';

const ENDINGS: Record<AttemptItem['ending'], string> = {
  running: 'It is still running.',
  answered: 'It ended with an answer.',
  released: 'It then let go of the run.',
  lapsed: 'It then went silent, as after a crash.',
  taken_over: 'The run was then taken from it.',
};

function story({ replayed, pickedUp, fresh, copied, forkedAt, path, irregular, ending }: AttemptItem): string {
  const deeds = [
    replayed > 0 && `replayed ${countOf(replayed, 'step')}`,
    pickedUp !== undefined && `picked up the open call at step ${pickedUp}`,
    path ? `began a path, “${path.title}”` : forkedAt !== undefined && `left the recorded path at step ${forkedAt}`,
    copied > 0 && `was given ${countOf(copied, 'copy', 'copies')} of earlier results`,
    fresh > copied && `took ${countOf(fresh - copied, 'new step')}`,
  ].filter((deed) => deed !== false);
  const caveat = irregular ? ' It skipped steps without reporting them, so its markers may be incomplete.' : '';
  return `${new Intl.ListFormat('en-US').format(deeds) || 'took no step'}. ${ENDINGS[ending]}${caveat}`;
}

export function AttemptStory({ attempt }: { attempt: AttemptItem }): ReactNode {
  return (
    <p className="text-sm text-muted">
      Opened by <VisibleText text={attempt.by} /> <RelativeTime at={attempt.openedAt} />, attempt {attempt.number}{' '}
      {story(attempt)}
    </p>
  );
}

/** Its steps by their markers. */
function Tally({
  attempt: { replayed, pickedUp, fresh, copied, unsent, forked },
}: {
  attempt: AttemptItem;
}): ReactNode {
  const counts = [
    ['replayed', replayed + copied],
    ['picked_up', pickedUp === undefined ? 0 : 1],
    ['live', fresh - copied - unsent - forked],
    ['unsent', unsent],
    ['forked', forked],
  ] as const;
  return counts.map(
    ([name, count]) =>
      count > 0 && (
        <MarkerWord key={name} name={name}>
          {formatCount(count)} {markerWord(name).toLowerCase()}
        </MarkerWord>
      ),
  );
}

interface AttemptPickerProps {
  /** One page of them. */
  attempts: AttemptItem[];
  total: number;
  chosen: number | null;
  onChoose: (number: number | null) => void;
}

export function AttemptPicker({ attempts, total, chosen, onChoose }: AttemptPickerProps): ReactNode {
  const first = attempts[0]?.number ?? 1;
  return (
    <fieldset aria-label="Attempts" className="-m-1 flex min-w-0 shrink-0 gap-1.5 overflow-x-auto p-1">
      <Chip
        pressed={chosen === null}
        onClick={() => onChoose(null)}
        title="Each step as it was first recorded, and its replays since"
      >
        All attempts
      </Chip>
      <div className="-my-1 flex gap-1.5 py-1 sm:overflow-x-auto sm:px-1">
        {first > 1 && (
          <Button variant="ghost" size="sm" onClick={() => onChoose(first - 1)}>
            <ChevronLeft />
            {formatCount(first - 1)} earlier
          </Button>
        )}
        {attempts.map((attempt) => (
          <Chip key={attempt.number} pressed={chosen === attempt.number} onClick={() => onChoose(attempt.number)}>
            Attempt {attempt.number}
            <Tally attempt={attempt} />
          </Chip>
        ))}
        {first + ATTEMPTS_PER_PAGE <= total && (
          <Button variant="ghost" size="sm" onClick={() => onChoose(first + ATTEMPTS_PER_PAGE)}>
            {formatCount(total - first - ATTEMPTS_PER_PAGE + 1)} later
            <ChevronRight />
          </Button>
        )}
      </div>
    </fieldset>
  );
}
