'use client';
import { type ReactNode, useState } from 'react';
import { formatCount } from '@/lib/client/format';
import { headOf } from '@/lib/json/clip';
import { VisibleText } from './visible-text';

const MORE = 20_000;

/** Text of any length, drawn a bounded piece at a time. */
export function LongText({
  text,
  first = 600,
  as: Text = VisibleText,
}: {
  text: string;
  first?: number;
  as?: typeof VisibleText;
}): ReactNode {
  const [length, setLength] = useState(first);
  const shown = headOf(text, length);
  return (
    <>
      <Text text={shown} />
      {shown.length < text.length && (
        <button type="button" className="link ml-1 font-sans text-muted" onClick={() => setLength(length + MORE)}>
          … show more ({formatCount(text.length - shown.length)} characters left)
        </button>
      )}
    </>
  );
}
