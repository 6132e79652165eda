'use client';
/** The keys that work on every page. What they open is loaded when it is first asked for. */
import { Keyboard, Search } from 'lucide-react';
import dynamic from 'next/dynamic';
import { useRouter } from 'next/navigation';
import { type ReactNode, useState } from 'react';
import { Button } from '@/components/ui/button';
import { paths } from '@/lib/api/paths';
import { useHotkeys } from '@/lib/client/use-hotkeys';

const Palette = dynamic(async () => (await import('./palette')).Palette, { ssr: false });
const KeyHelp = dynamic(async () => (await import('./key-help')).KeyHelp, { ssr: false });

export function Shortcuts(): ReactNode {
  const router = useRouter();
  const [open, setOpen] = useState<'search' | 'help'>();
  const close = (): void => setOpen(undefined);
  useHotkeys({
    'mod+k': () => setOpen('search'),
    '?': () => setOpen('help'),
    'g i': () => router.push(paths.inbox()),
    'g r': () => router.push(paths.runs()),
  });
  return (
    <>
      <button
        type="button"
        aria-keyshortcuts="Control+K Meta+K"
        onClick={() => setOpen('search')}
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
        onClick={() => setOpen('help')}
      >
        <Keyboard />
      </Button>
      {open === 'search' && <Palette onClose={close} />}
      {open === 'help' && <KeyHelp onClose={close} />}
    </>
  );
}
