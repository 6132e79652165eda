/** A write, wherever one is shown. Where room is short its summary is cut, and never what became of it. */
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Link } from '@/components/ui/link';
import { Age, RelativeTime } from '@/components/ui/time';
import type { WriteDescription } from '@/lib/api/cases/write-description';
import { paths } from '@/lib/api/paths';
import { STANDING_WORDS } from '@/lib/domain/runs/write-standing';
import { clip } from '@/lib/json/clip';

interface WriteProps {
  write: WriteDescription;
}

const LONGEST_CORRECTION = 300;

/** Whether it is anything but a write that went through, here, as recorded. */
export const isRemarkable = ({ standing, copyOf, correction }: WriteDescription): boolean =>
  standing !== 'done' || copyOf !== undefined || correction !== undefined;

/** What became of it, in a few words: "failed, tried again · Corrected". With `terse`, only the one that matters most. */
export function WriteMarks({ write, aged, terse }: WriteProps & { aged?: boolean; terse?: boolean }): ReactNode {
  const { standing, copyOf, retriedAt, correction, at } = write;
  if (terse && correction) return <span className="text-accent">Corrected</span>;
  return (
    <>
      <span className={standing === 'failed' || standing === 'unknown' ? 'text-danger' : undefined}>
        {standing === 'done'
          ? copyOf
            ? 'copied'
            : correction
              ? 'recorded as done'
              : STANDING_WORDS.done
          : STANDING_WORDS[standing]}
      </span>
      {aged && standing === 'unconfirmed' && (
        <>
          {' for '}
          <Age at={at} />
        </>
      )}
      {!terse && retriedAt !== undefined && ', tried again'}
      {correction && <span className="text-accent"> · Corrected</span>}
    </>
  );
}

/** A summary and its ending on one line, of which only the summary gives way. On a phone both wrap instead. */
export function Clipped({ text, children }: { text: string; children: ReactNode }): ReactNode {
  return (
    <span className="min-w-0 wrap-anywhere md:flex">
      <span className="md:truncate">
        <VisibleText text={text} />
      </span>
      <span className="shrink-0 md:whitespace-pre">{children}</span>
    </span>
  );
}

/** In a sentence or, `clipped`, as a row of a list. */
export function WriteLine({ write, clipped }: WriteProps & { clipped?: boolean }): ReactNode {
  const marks = isRemarkable(write) && (
    <>
      , <WriteMarks write={write} aged />
    </>
  );
  if (clipped) return <Clipped text={write.summary}>{marks}</Clipped>;
  return (
    <>
      <span>
        <VisibleText text={write.summary} />
      </span>
      {marks}
    </>
  );
}

/** The writes that it is a copy of, or a try of. */
export function WriteLinks({ write: { runId, copyOf, retryOf, retriedAt } }: WriteProps): ReactNode {
  const link = (seq: number, run = runId): ReactNode => (
    <Link href={paths.resolve(run, seq)} className="link">
      step {seq}
      {run !== runId && ' of another run'}
    </Link>
  );
  return (
    <>
      {copyOf && <p>It has the result of {link(copyOf.seq, copyOf.runId)}.</p>}
      {retryOf !== undefined && <p>This is another try of {link(retryOf)}, under the same key.</p>}
      {retriedAt !== undefined && <p>It was tried again at {link(retriedAt)}.</p>}
    </>
  );
}

/** The rest of its story, for beneath its line. */
export function WriteNotes({ write }: WriteProps): ReactNode {
  const { settledBy, correction } = write;
  return (
    <>
      {settledBy && (
        <p>
          Settled by <VisibleText text={settledBy} />.
        </p>
      )}
      <WriteLinks write={write} />
      {correction && (
        <p className="text-ink wrap-anywhere">
          <span className="font-medium">{correction.by.name} corrected the record:</span>{' '}
          <VisibleText text={clip(correction.text, LONGEST_CORRECTION)} />
        </p>
      )}
    </>
  );
}

/** For a page that is about something else: with a link to it, and where and when it was made. */
export function WriteInFull({ write }: WriteProps): ReactNode {
  return (
    <>
      <p className="wrap-anywhere">
        <Link href={paths.resolve(write.runId, write.seq)} className="link">
          <VisibleText text={write.summary} />
        </Link>
        , <WriteMarks write={write} />, on <VisibleText text={write.runName} />, <RelativeTime at={write.at} />
      </p>
      <WriteNotes write={write} />
    </>
  );
}
