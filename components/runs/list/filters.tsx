import { type ReactNode, useEffect, useRef } from 'react';
import { ProjectFilter } from '@/components/access/projects';
import { classes } from '@/components/ui/classes';
import { useTimeZone } from '@/components/ui/display';
import { filterControl, Picker } from '@/components/ui/picker';
import type { RunStats } from '@/lib/api/runs/run-stats';
import type { FilterText } from '@/lib/api/runs/runs';
import { formatCount } from '@/lib/client/format';
import { lengthWords } from '@/lib/client/runs/filter-words';
import { dateIn, rangeEnd } from '@/lib/domain/audit/period';

interface FiltersProps {
  filter: Required<FilterText>;
  stats: RunStats | undefined;
  onChange: (changed: FilterText) => void;
}

const FACETS = [
  { name: 'tool', label: 'Tool', values: 'tools' },
  { name: 'agent', label: 'Agent', values: 'agents' },
  { name: 'label', label: 'Label', values: 'labels' },
] as const;

const IDLE = ['1h', '6h', '1d', '7d', '14d', '30d', '90d'].map(
  (length) => [length, `Idle over ${lengthWords(length)}`] as const,
);

/** It puts an instant in the address, so a link means the same in every zone. `to` is the end of its day. */
function DateField({
  name,
  value,
  onChange,
}: { name: 'from' | 'to'; value: string | null } & Pick<FiltersProps, 'onChange'>): ReactNode {
  const timeZone = useTimeZone();
  const at = Date.parse(value ?? '') - (name === 'to' ? 1 : 0);
  const shown = Number.isNaN(at) ? '' : dateIn(at, timeZone);
  const input = useRef<HTMLInputElement>(null);
  // Setting the date that it already has would disturb the typing of it.
  useEffect(() => {
    if (input.current && input.current.value !== shown) input.current.value = shown;
  }, [shown]);
  function pick({ value: date, validity }: HTMLInputElement): void {
    // A year passes through 0002 and 0020 while it is typed.
    if (!validity.valid) return;
    onChange({ [name]: rangeEnd(name, date || null, timeZone) });
  }
  return (
    <label
      className={classes(
        filterControl(value !== null),
        'flex items-center gap-1.5 outline-info has-focus-visible:outline-2',
      )}
    >
      <span className="text-sm">{name === 'from' ? 'From' : 'To'}</span>
      <input
        type="date"
        min="1971-01-01"
        max="2999-12-31"
        ref={input}
        onBlur={({ target }) => {
          target.value = shown;
        }}
        onChange={(event) => pick(event.target)}
        className="min-w-0 flex-1 text-sm outline-none"
      />
    </label>
  );
}

export function Filters({ filter, stats, onChange }: FiltersProps): ReactNode {
  return (
    <>
      <ProjectFilter value={filter.project} onPick={(project) => onChange({ project })} />
      {FACETS.map(({ name, label, values }) => (
        <Picker
          key={name}
          label={label}
          any={`Any ${name}`}
          className="sm:w-36"
          value={filter[name]}
          options={(stats?.[values] ?? []).map(([value, count]) => [
            value,
            `${value} (${formatCount(count)}${stats?.partial ? '+' : ''})`,
          ])}
          onPick={(value) => onChange({ [name]: value })}
        />
      ))}
      <Picker
        label="Idle for"
        any="Any idle time"
        value={filter.idle}
        options={IDLE}
        onPick={(idle) => onChange({ idle })}
      />
      <DateField name="from" value={filter.from} onChange={onChange} />
      <DateField name="to" value={filter.to} onChange={onChange} />
    </>
  );
}
