import { type ReactNode, useEffect, useRef } from 'react';
import { Chip } from '@/components/ui/chip';
import { useDisplay, useTimeZone } from '@/components/ui/display';
import type { periodParams } from '@/lib/client/audit/audit-params';
import { dateIn, quarterOf } from '@/lib/domain/audit/period';

type Days = Record<keyof typeof periodParams, string | null>;

const DAY = 'h-11 min-w-0 flex-1 rounded-md border bg-surface px-2 text-sm sm:h-8';

interface DayFieldProps {
  label: string;
  day: string | null;
  onChange: (day: string | null) => void;
}

/** Uncontrolled, because a date that is half typed has no value. A whole one counts at once, and a half is undone on leaving. */
function DayField({ label, day, onChange }: DayFieldProps): ReactNode {
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (field.current && field.current.value !== (day ?? '')) field.current.value = day ?? '';
  }, [day]);
  const offer = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    if (input.validity.valid && (input.value || null) !== day) onChange(input.value || null);
  };
  return (
    <input
      ref={field}
      type="date"
      aria-label={label}
      min="1900-01-01"
      max="2999-12-31"
      className={DAY}
      defaultValue={day ?? ''}
      onChange={offer}
      // Clearing the last part of a date changes no value, and so sends no change.
      onKeyUp={offer}
      onBlur={({ currentTarget: input }) => {
        if (!input.validity.valid) input.value = day ?? '';
      }}
    />
  );
}

interface PeriodPickerProps {
  days: Days;
  /** Typing passes through many dates, which should not each be a step of the browser's history. */
  onChange: (days: Days, history?: 'replace') => void;
}

/** Choosing days also puts the zone in the address, so that the link means the same instants to anyone. */
export function PeriodPicker({ days, onChange }: PeriodPickerProps): ReactNode {
  const ownZone = useTimeZone();
  const zone = days.zone ?? ownZone;
  const today = dateIn(useDisplay().renderedAt, ownZone);
  const presets = {
    'All time': { from: null, to: null },
    'This quarter': quarterOf(today),
    'Last quarter': quarterOf(today, 1),
  };
  const day = (side: 'from' | 'to', label: string): ReactNode => (
    <DayField label={label} day={days[side]} onChange={(day) => onChange({ ...days, zone, [side]: day }, 'replace')} />
  );
  return (
    <div className="peer flex flex-wrap items-center gap-1.5">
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
