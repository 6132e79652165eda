/** Chooses one side of a comparison: a path or an attempt of this run, the whole of it, or another run. */
import { type ReactNode, useState } from 'react';
import { RunSearch } from '@/components/runs/run-search';
import { Dialog } from '@/components/ui/dialog';
import { filterControl } from '@/components/ui/picker';
import type { PathItem } from '@/lib/api/runs/comparisons';
import type { RunDetail } from '@/lib/api/runs/runs';
import { SideLetter } from './pair-row';

/** The newest. An older one can be named in the address. */
const ATTEMPTS_OFFERED = 200;
const ANOTHER = 'another';

interface SidePickerProps {
  letter: 'A' | 'B';
  run: RunDetail;
  paths: PathItem[];
  firstPath: string;
  value: string | undefined;
  /** The title of `value`, for when it is not among the choices. */
  title: string | undefined;
  onPick: (value: string) => void;
}

export function SidePicker({ letter, run, paths, firstPath, value = '', title, onPick }: SidePickerProps): ReactNode {
  const [searching, setSearching] = useState(false);
  const offered = Math.min(run.attempts, ATTEMPTS_OFFERED);
  const groups = {
    Paths: [
      ['branch-1', firstPath],
      ...paths.map(({ start, title }) => [`branch-${start}`, `${title}, from step ${start}`]),
    ],
    Attempts: Array.from({ length: offered }, (_, at) => run.attempts - offered + at + 1).map((number) => [
      `attempt-${number}`,
      `Attempt ${number}`,
    ]),
    Runs: [
      [run.id, 'This whole run'],
      [ANOTHER, 'Another run…'],
    ],
  };
  const known = Object.values(groups).some((options) => options.some(([option]) => option === value));
  return (
    <div className="flex min-w-0 items-center gap-2">
      <SideLetter letter={letter} />
      <select
        aria-label={`Side ${letter}`}
        value={value}
        onChange={({ target }) => (target.value === ANOTHER ? setSearching(true) : onPick(target.value))}
        className={`${filterControl(false)} flex-1 truncate text-ink!`}
      >
        {!known && <option value={value}>{title ?? (value || 'Choose what to compare')}</option>}
        {Object.entries(groups).map(([group, options]) => (
          <optgroup key={group} label={group}>
            {options.map(([option, label]) => (
              <option key={option} value={option}>
                {label}
              </option>
            ))}
          </optgroup>
        ))}
      </select>
      <Dialog open={searching} onClose={() => setSearching(false)} title="Compare with another run">
        <RunSearch
          onChoose={({ id }) => {
            setSearching(false);
            onPick(id);
          }}
        />
      </Dialog>
    </div>
  );
}
