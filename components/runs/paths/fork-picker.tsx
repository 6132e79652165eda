/** A run's origin and its forks, each of which can be set beside it. */
import { GitFork } from 'lucide-react';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import type { Kin } from '@/lib/api/runs/comparisons';
import { showChosen } from './path-picker';

interface ForkPickerProps {
  id: string;
  relatives: Kin[];
  chosen: { left: string; right: string | undefined };
  onChoose: (kin: Kin) => void;
}

export function ForkPicker({ id, relatives, chosen, onChoose }: ForkPickerProps): ReactNode {
  return (
    <nav ref={showChosen} aria-label="Forks" className="max-h-44 overflow-y-auto text-sm lg:max-h-[calc(100dvh-5rem)]">
      <ul>
        {relatives.map((kin) => (
          <li key={kin.fork}>
            <button
              type="button"
              aria-current={(kin.origin === chosen.left && kin.fork === chosen.right) || undefined}
              className="block w-full rounded-md border border-transparent px-2 py-1.5 text-left -outline-offset-2 hover:bg-sunken aria-[current]:border-ink aria-[current]:bg-surface"
              onClick={() => onChoose(kin)}
            >
              <span className="flex items-center gap-1.5 font-semibold">
                <GitFork className="size-3.5 text-fork" />
                {kin.fork === id ? `Origin ${kin.origin.slice(0, 8)}` : `Fork ${kin.fork.slice(0, 8)}`}
              </span>
              <span className="block truncate text-xs text-muted">
                Forked at <VisibleText text={kin.node} />
              </span>
            </button>
          </li>
        ))}
      </ul>
    </nav>
  );
}
