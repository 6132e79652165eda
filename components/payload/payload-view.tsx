'use client';
/** Shows a recorded value exactly: numbers, key order and escapes are never passed through `JSON.parse`. */

import { Download, WrapText } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { Button, buttonClasses } from '@/components/ui/button';
import { CopyButton } from '@/components/ui/copy-button';
import { withBase } from '@/lib/api/base-path';
import type { Payload } from '@/lib/api/payload';
import { formatBytes } from '@/lib/client/format';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { prettyJson } from '@/lib/json/pretty';
import { JsonTree } from './json-tree';
import { LongText } from './long-text';

interface PayloadViewProps {
  label: string;
  /** From `/api`, or `{ text }` for JSON text made in the browser. */
  payload: Pick<Payload, 'text'> & Partial<Payload>;
  /** Start on the exact text instead of the tree. */
  asText?: boolean;
}

export function PayloadView({
  label,
  payload: { text, bytes = 0, download },
  asText = false,
}: PayloadViewProps): ReactNode {
  const [textView, setTextView] = useState(asText);
  const value = useMemo(() => {
    const parsed = download ? undefined : tryParseJson(text);
    return parsed instanceof JsonError ? undefined : parsed;
  }, [text, download]);
  return (
    <figure aria-label={label} className="card min-w-0">
      <figcaption className="flex min-h-9 items-center gap-0.5 border-b pr-1 pl-3">
        <span className="caption mr-auto truncate">
          {label}
          {download && ` · the start of ${formatBytes(bytes)}`}
        </span>
        {download ? (
          <a href={withBase(download)} download className={buttonClasses({ variant: 'ghost', size: 'sm' })}>
            <Download />
            Download
          </a>
        ) : (
          <>
            <Button
              variant="ghost"
              size="icon"
              className="aria-pressed:bg-sunken aria-pressed:text-ink"
              aria-pressed={textView}
              aria-label={`Show ${label} as text`}
              title="Show as text"
              onClick={() => setTextView(!textView)}
            >
              <WrapText />
            </Button>
            <CopyButton text={text} label={`Copy ${label}`} />
          </>
        )}
      </figcaption>
      <div className="p-2 font-mono text-xs/5 wrap-anywhere">
        {value && !textView ? (
          <JsonTree value={value} />
        ) : (
          <pre className="px-1 whitespace-pre-wrap">
            <LongText text={prettyJson(value?.text ?? text)} first={download ? 1500 : 8000} />
          </pre>
        )}
      </div>
    </figure>
  );
}
