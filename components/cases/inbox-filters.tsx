import type { ReactNode } from 'react';
import { Picker } from '@/components/ui/picker';
import type { Inbox } from '@/lib/api/cases/case-answers';
import type { InboxFilterText } from '@/lib/api/paths';
import { FINDING_WORDS } from '@/lib/domain/providers/findings';

const AGES = [
  ['15m', 'Over 15 minutes old'],
  ['1h', 'Over an hour old'],
  ['1d', 'Over a day old'],
  ['7d', 'Over a week old'],
] as const;

interface InboxFiltersProps extends Pick<Inbox, 'tools' | 'findings'> {
  filter: Required<InboxFilterText>;
  onChange(changed: InboxFilterText): unknown;
}

export function InboxFilters({ filter, tools, findings, onChange }: InboxFiltersProps): ReactNode {
  return (
    <div className="-mb-2 grid grid-cols-2 gap-1.5 sm:flex">
      <Picker
        label="Tool"
        any="Any tool"
        value={filter.tool}
        options={tools.map((tool) => [tool, tool])}
        onPick={(tool) => onChange({ tool })}
      />
      {(findings.length > 0 || filter.finding) && (
        <Picker
          label="Finding"
          any="Any finding"
          value={filter.finding}
          options={findings.map((finding) => [finding, FINDING_WORDS[finding]])}
          onPick={(finding) => onChange({ finding })}
        />
      )}
      <Picker label="Age" any="Any age" value={filter.older} options={AGES} onPick={(older) => onChange({ older })} />
    </div>
  );
}
