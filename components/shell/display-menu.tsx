'use client';
import { ChevronDown } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import { Button } from '@/components/ui/button';
import { useDisplay, useTimedText, useTimeZone } from '@/components/ui/display';
import { Segmented } from '@/components/ui/segmented';
import { zoneLabel } from '@/lib/client/format';

const ZONES = [
  { value: 'local', label: 'Local' },
  { value: 'utc', label: 'UTC' },
] as const;

const THEMES = [
  { value: 'system', label: 'System' },
  { value: 'light', label: 'Light' },
  { value: 'dark', label: 'Dark' },
] as const;

/** Always names the zone that times are in, and opens the display preferences above `children`. */
export function DisplayMenu({ children }: { children?: ReactNode }): ReactNode {
  const { preferences, change } = useDisplay();
  const timeZone = useTimeZone();
  const zone = useTimedText((now) => zoneLabel(now, timeZone));
  const id = useId();
  return (
    <>
      <Button
        variant="ghost"
        size="sm"
        className="max-sm:gap-0.5! max-sm:px-1.5!"
        popoverTarget={id}
        aria-label={`Preferences and account. Times are in ${zone}`}
      >
        {zone}
        <ChevronDown />
      </Button>
      <div id={id} popover="auto" className="card inset-auto top-13 right-2 w-72 text-ink shadow-xl sm:right-4">
        <div className="flex flex-col gap-1.5 p-3">
          <p className="caption">Time zone</p>
          <Segmented label="Time zone" value={preferences.zone} options={ZONES} onChange={(zone) => change({ zone })} />
          <p className="caption mt-2">Theme</p>
          <Segmented label="Theme" value={preferences.theme} options={THEMES} onChange={(theme) => change({ theme })} />
        </div>
        {children && <div className="border-t p-3">{children}</div>}
      </div>
    </>
  );
}
