import type { ReactNode } from 'react';
import { Dialog } from '@/components/ui/dialog';

const KEYS: Record<string, [does: string, ...keys: string[]][]> = {
  Anywhere: [
    ['Find a run (⌘ K on a Mac)', 'Ctrl K'],
    ['Go to the inbox', 'g then i'],
    ['Go to the runs', 'g then r'],
    ['Show these keys', '?'],
  ],
  'In the run list': [
    ['Search', '/'],
    ['Next or previous run', 'j', 'k'],
  ],
  'In a run': [
    ['Story, timeline, attempts, paths, graph', '1', '2', '3', '4', '5'],
    ['Next or previous step', 'j', 'k'],
  ],
  'On the timeline': [
    ['Find in this run', '/'],
    ['First or last step', 'Home', 'End'],
    ['Next or previous failure', 'f', 'Shift F'],
    ['Next or previous write', 'w', 'Shift W'],
    ['Take the scrubber, then move it', 's', '←', '→'],
    ['Follow new steps', 'l'],
    ['Close the step', 'Esc'],
  ],
};

export function KeyHelp({ onClose }: { onClose: () => void }): ReactNode {
  return (
    <Dialog open onClose={onClose} title="Keyboard shortcuts">
      {Object.entries(KEYS).map(([where, rows]) => (
        <div key={where}>
          <h3 className="caption border-b pb-1">{where}</h3>
          <dl className="mt-1.5 flex flex-col gap-1.5 text-sm">
            {rows.map(([does, ...keys]) => (
              <div key={does} className="flex justify-between gap-4">
                <dt>{does}</dt>
                <dd className="flex shrink-0 gap-1">
                  {keys.map((key) => (
                    <kbd key={key} className="key">
                      {key}
                    </kbd>
                  ))}
                </dd>
              </div>
            ))}
          </dl>
        </div>
      ))}
    </Dialog>
  );
}
