import type { ReactNode } from 'react';
import { Chip } from '@/components/ui/chip';
import { useDisplay, useTimeZone } from '@/components/ui/display';
import type { periodParams } from '@/lib/client/audit/audit-params';
import { dateIn, quarterOf } from '@/lib/domain/audit/period';

type Days = Record<keyof typeof periodParams, string | null>;

const DAY = 'h-11 min-w-0 flex-1 rounded-md border bg-surface px-2 text-sm sm:h-8';

/** Choosing days also puts the zone in the address, so that the link means the same instants to anyone. */
export function PeriodPicker({ days, onChange }: { days: Days; onChange: (days: Days) => void }): ReactNode {
  const ownZone = useTimeZone();
  const zone = days.zone ?? ownZone;
  const today = dateIn(useDisplay().renderedAt, ownZone);
  const presets = {
    'All time': { from: null, to: null },
    'This quarter': quarterOf(today),
    'Last quarter': quarterOf(today, 1),
  };
  const day = (side: 'from' | 'to', label: string): ReactNode => (
    <input
      // Uncontrolled, because a date that is half typed has no value.
      key={days[side]}
      type="date"
      aria-label={label}
      min="1900-01-01"
      max="2999-12-31"
      className={DAY}
      defaultValue={days[side] ?? ''}
      onBlur={({ target }) =>
        target.checkValidity() &&
        (target.value || null) !== days[side] &&
        onChange({ ...days, zone, [side]: target.value || null })
      }
      onKeyDown={({ key, currentTarget }) => key === 'Enter' && currentTarget.blur()}
    />
  );
  return (
    <div className="flex flex-wrap items-center gap-1.5">
      {Object.entries(presets).map(([label, { from, to }]) => (
        <Chip
          key={label}
          pressed={from === days.from && to === days.to}
          onClick={() => onChange({ from, to, zone: from && ownZone })}
        >
          {label}
        </Chip>
      ))}
      <span className="flex items-center gap-1.5 text-sm text-muted max-sm:w-full sm:ml-2 [&>input]:text-ink">
        {day('from', 'First day')} to {day('to', 'Last day')}
      </span>
    </div>
  );
}
