import { Braces, CircleUser, type LucideIcon } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { LongText } from '@/components/payload/long-text';
import { Markdown } from '@/components/payload/markdown';
import { VisibleText } from '@/components/payload/visible-text';
import { isWrite, StepFlags, StepIcon, StepTitle } from '@/components/runs/step-summary';
import { classes } from '@/components/ui/classes';
import { Link } from '@/components/ui/link';
import { RelativeTime } from '@/components/ui/time';
import { paths } from '@/lib/api/paths';
import type { StoryEntry } from '@/lib/api/runs/inspect';
import type { RunDetail } from '@/lib/api/runs/runs';
import type { Step } from '@/lib/api/runs/timeline';
import type { TurnEntries } from '@/lib/client/runs/story-turns';
import { isUnsent } from '@/lib/domain/runs/step-outcome';

interface LineProps {
  run: RunDetail;
  step: Step;
  verb: string;
  icon?: LucideIcon;
  /** The address points at it. */
  current: boolean;
  children: ReactNode;
}

function Line({ run, step, verb, icon: Icon, current, children }: LineProps): ReactNode {
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => void (current && link.current?.focus()), [current]);
  return (
    <li
      aria-current={current || undefined}
      className="flex gap-3 py-2 pr-1 pl-4 aria-[current]:bg-sunken aria-[current]:shadow-[inset_2px_0_var(--color-ink)] sm:pr-2"
    >
      {Icon ? <Icon className="size-6 shrink-0 rounded-md bg-info-soft p-1.25 text-info" /> : <StepIcon step={step} />}
      <div className="flex min-w-0 flex-1 gap-x-3 max-sm:flex-col">
        <span className="caption w-20 shrink-0 sm:pt-1">{verb}</span>
        <div className="min-w-0 flex-1 whitespace-pre-wrap wrap-anywhere">{children}</div>
      </div>
      <Link
        ref={link}
        href={paths.run(run.id, { seq: step.seq })}
        data-seq={step.seq}
        aria-label={`Raw events of step ${step.seq}`}
        title="Raw events"
        className="flex size-11 shrink-0 scroll-my-32 items-center justify-center rounded-md text-muted hover:bg-line hover:text-ink sm:size-6"
      >
        <Braces className="size-3.5" />
      </Link>
    </li>
  );
}

/** A write that is open, failed or copied must not read as a change. */
function verbOf(step: Step): string {
  const { call, outcome, copyOf, seq } = step;
  if (!call) return seq === 0 ? 'Started' : 'Then';
  if (call === 'model') return outcome === 'answer' ? 'Answered' : outcome === 'ok' ? 'Said' : 'Model';
  if (isUnsent(outcome)) return 'Asked for';
  if (outcome === 'open' || outcome === 'failed' || outcome === 'unknown') return 'Tried';
  if (isWrite(step)) return copyOf === undefined ? 'Changed' : 'Reused';
  return 'Looked up';
}

function Entry({
  run,
  entry: { step, asked, said },
  seq,
}: {
  run: RunDetail;
  entry: StoryEntry;
  seq: number | null;
}): ReactNode {
  const current = seq !== null && step.seq <= seq && seq <= step.lastSeq;
  const atQuestion = current && asked !== undefined && seq === step.seq;
  // A model that only asks for tools says nothing that the next lines do not.
  const silent = (step.call === 'model' && step.outcome === 'ok' && !said) || (step.seq === 0 && asked !== undefined);
  return (
    <>
      {asked !== undefined && (
        <Line run={run} step={step} verb="Asked" icon={CircleUser} current={atQuestion}>
          <p dir="auto" className="font-medium">
            <LongText text={asked} first={2000} />
          </p>
        </Line>
      )}
      {(!silent || (current && !atQuestion)) && (
        <Line run={run} step={step} verb={verbOf(step)} current={current && !atQuestion}>
          {said ? (
            <LongText text={said} first={2000} as={Markdown} />
          ) : (
            <>
              <span className="flex flex-wrap items-center gap-x-2 gap-y-1">
                <StepTitle step={step} />
                <StepFlags step={step} run={run} />
              </span>
              <span className="block text-sm text-muted">
                <VisibleText text={step.text} />
              </span>
            </>
          )}
        </Line>
      )}
    </>
  );
}

export function Turn({ run, entries, seq }: { run: RunDetail; entries: TurnEntries; seq: number | null }): ReactNode {
  const [{ step, asked }] = entries;
  const { heading } = step;
  const title = heading?.title ?? (asked === undefined && step.row > 1 ? 'Continued' : 'Turn');
  const model = entries.find((entry) => entry.model)?.model;
  return (
    <article aria-label={title} className="card overflow-hidden">
      <header
        className={classes(
          'flex min-h-10 flex-wrap items-center gap-x-3 border-b px-4 py-1.5 text-sm text-muted',
          heading?.diverged && 'bg-danger-soft',
        )}
      >
        <h2 className={classes('font-semibold', heading?.diverged ? 'text-danger' : 'text-ink')}>{title}</h2>
        <span className="min-w-0 flex-1 wrap-anywhere">
          <RelativeTime at={step.at} />
          {model && <VisibleText text={` · ${model}`} />}
        </span>
        {heading?.branch && (
          <Link href={paths.forks(run.id, { branch: step.seq })} className="link">
            Compare
          </Link>
        )}
        {heading && (heading.diverged || (asked === undefined && step.call === 'model')) && (
          <p className="w-full">{heading.diverged ? heading.explanation : 'The question was not recorded.'}</p>
        )}
      </header>
      <ol className="py-1.5">
        {entries.map((entry) => (
          <Entry key={entry.step.seq} run={run} entry={entry} seq={seq} />
        ))}
      </ol>
    </article>
  );
}
