'use client';
/** A lazy tree: a closed container draws nothing of its content, and a long one draws a page at a time. */
import { ChevronRight, Route } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { classes } from '@/components/ui/classes';
import { CopyButton } from '@/components/ui/copy-button';
import { countOf, formatCount } from '@/lib/client/format';
import { clip } from '@/lib/json/clip';
import { childPath } from '@/lib/json/path';
import { type Json, plainText } from '@/lib/json/value';
import { LongText } from './long-text';
import { VisibleText } from './visible-text';

const PAGE = 50;
/** A value whose text is this short starts fully open. */
const SMALL = 1200;

type Entry = [key: string | number, value: Json];

function entriesOf(value: Json): Entry[] {
  if (value.type === 'object') return [...value.members];
  return value.type === 'array' ? [...value.items.entries()] : [];
}

function Leaf({ value }: { value: Json }): ReactNode {
  if (value.type !== 'string') {
    return (
      <span className={value.type === 'number' || value.type === 'boolean' ? 'text-info' : 'text-muted'}>
        <LongText text={value.text} />
      </span>
    );
  }
  return (
    <span className="whitespace-pre-wrap">
      <span className="text-muted">"</span>
      <LongText text={value.value} />
      <span className="text-muted">"</span>
    </span>
  );
}

function Member({ entry: [key, value], path, siblings }: { entry: Entry; path: string; siblings: number }): ReactNode {
  const [open, setOpen] = useState(siblings === 1 || (siblings <= 12 && value.text.length <= SMALL));
  const size = value.type === 'object' ? value.members.size : value.type === 'array' ? value.items.length : 0;
  const name = (
    <span className="text-muted">
      <VisibleText text={clip(String(key), 200)} />:{' '}
    </span>
  );
  return (
    <li>
      {/* Focusable by a tap, which is how a phone reaches the copy buttons. */}
      <div
        tabIndex={-1}
        className="group relative rounded-sm py-px pl-4 outline-none focus-within:bg-sunken hover:bg-sunken"
      >
        {size > 0 ? (
          <button
            type="button"
            aria-expanded={open}
            className="-ml-4 block w-full truncate pl-4 text-left"
            onClick={() => setOpen(!open)}
          >
            <ChevronRight className={classes('absolute top-1.25 left-0.5 size-3 text-muted', open && 'rotate-90')} />
            {name}
            <span className="text-muted">
              {value.type === 'array' && `${countOf(size, 'item')} `}
              {!open && <VisibleText text={clip(value.text, 120)} />}
            </span>
          </button>
        ) : (
          <>
            {name}
            <Leaf value={value} />
          </>
        )}
        <span className="card absolute -top-1.5 right-0 z-10 hidden group-focus-within:flex group-hover:flex">
          <CopyButton text={plainText(value)} label={`Copy value of ${path}`} />
          <CopyButton text={path} label={`Copy path ${path}`} icon={Route} />
        </span>
      </div>
      {open && size > 0 && <Members value={value} path={path} className="ml-2 border-l pl-1.5" />}
    </li>
  );
}

function Members({ value, path, className }: { value: Json; path: string; className?: string }): ReactNode {
  const [shown, setShown] = useState(PAGE);
  const entries = entriesOf(value);
  return (
    <ul className={className}>
      {entries.slice(0, shown).map((entry) => (
        <Member key={entry[0]} entry={entry} path={childPath(path, entry[0])} siblings={entries.length} />
      ))}
      {entries.length > shown && (
        <li className="pl-4">
          <button type="button" className="link font-sans text-muted" onClick={() => setShown(shown + 4 * PAGE)}>
            Show more ({formatCount(entries.length - shown)} left)
          </button>
        </li>
      )}
      {value.type === 'object' && value.repeatedKeys && (
        <li className="pl-4 font-sans text-muted">
          Repeated keys show their last value; the text view has all:{' '}
          <VisibleText text={clip(value.repeatedKeys.join(', '), 200)} />
        </li>
      )}
    </ul>
  );
}

export function JsonTree({ value }: { value: Json }): ReactNode {
  return entriesOf(value).length > 0 ? (
    <Members value={value} path="$" />
  ) : (
    <p className="pl-4">
      <Leaf value={value} />
    </p>
  );
}
