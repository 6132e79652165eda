'use client';
/** The keys that work on every page. What they open is loaded when it is first asked for. */
import { Keyboard, Search } from 'lucide-react';
import { type ComponentType, type ReactNode, useState } from 'react';
import { Button } from '@/components/ui/button';
import { paths } from '@/lib/api/paths';
import { useHotkeys } from '@/lib/client/use-hotkeys';
import { useNavigate } from '@/lib/client/use-navigate';

type Sheet = ComponentType<{ onClose: () => void }>;

/** Not `next/dynamic`: React holds a suspended component back for a moment, and what was typed meanwhile would be lost. */
const loadPalette = async (): Promise<Sheet> => (await import('./palette')).Palette;
const loadHelp = async (): Promise<Sheet> => (await import('./key-help')).KeyHelp;

export function Shortcuts(): ReactNode {
  const navigate = useNavigate();
  const [Open, setOpen] = useState<Sheet>();
  const show = (load: () => Promise<Sheet>): Promise<void> => load().then((sheet) => setOpen(() => sheet));
  useHotkeys({
    'mod+Control': loadPalette,
    'mod+Meta': loadPalette,
    'mod+k': () => show(loadPalette),
    '?': () => show(loadHelp),
    'g i': () => navigate(paths.inbox()),
    'g r': () => navigate(paths.runs()),
  });
  return (
    <>
      <button
        type="button"
        aria-keyshortcuts="Control+K Meta+K"
        onClick={() => show(loadPalette)}
        className="flex h-11 min-w-11 shrink-0 items-center justify-center gap-2 rounded-md text-sm text-muted hover:text-ink sm:h-8 md:border md:bg-page md:pr-1.5 md:pl-2.5"
      >
        <Search className="size-4" />
        <span className="max-md:sr-only md:mr-10">Search</span>
        <kbd className="key max-md:hidden">Ctrl K</kbd>
      </button>
      <Button
        variant="ghost"
        size="icon"
        aria-label="Keyboard shortcuts"
        title="Keyboard shortcuts (?)"
        className="max-md:hidden"
        onClick={() => show(loadHelp)}
      >
        <Keyboard />
      </Button>
      {Open && <Open onClose={() => setOpen(undefined)} />}
    </>
  );
}
