'use client';
import { X } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import { type KeyboardEvent, type ReactNode, useCallback, useRef } from 'react';
import { RunFrame } from '@/components/runs/run-frame';
import { kindOf, StepIcon } from '@/components/runs/step-summary';
import { Button } from '@/components/ui/button';
import { classes } from '@/components/ui/classes';
import { Notice } from '@/components/ui/notice';
import { Loaded, QueryError } from '@/components/ui/states';
import { runPaths } from '@/lib/api/addresses';
import type { RunDetail } from '@/lib/api/runs/runs';
import { countOf } from '@/lib/client/format';
import { timelineParams } from '@/lib/client/runs/run-params';
import { useStateAt, useStep } from '@/lib/client/runs/runs';
import { knownAttempt } from '@/lib/client/runs/timeline-window';
import { useApi } from '@/lib/client/use-api';
import { useHotkeys } from '@/lib/client/use-hotkeys';
import { AttemptPicker, AttemptStory } from './attempt-picker';
import { FoundSteps } from './found-steps';
import { RunOverview } from './run-overview';
import { RunStrip } from './run-strip';
import { StepList } from './step-list';
import { StepPanel } from './step-panel';
import { StepTools } from './step-tools';

/** Beside the steps on a wide screen, and over their lower part on a narrow one. */
const SHEET =
  'max-lg:fixed max-lg:inset-x-0 max-lg:bottom-0 max-lg:z-10 max-lg:max-h-[70dvh] max-lg:rounded-b-none max-lg:border-line-strong max-lg:shadow-[0_-8px_32px_#0004]';

function Inspector({ run }: { run: RunDetail }): ReactNode {
  const [{ attempt: asked, seq, at, q, only, follow }, setParams] = useQueryStates(timelineParams);
  const attempt = knownAttempt(asked, run.attempts);
  const attempts = useApi(runPaths.attempts(run.id, attempt ?? Math.max(run.attempts, 1)), { keepPrevious: true });
  const chosen = attempts.data?.attempts.find(({ number }) => number === attempt);
  const detail = useStep(run.id, seq);
  const shown = seq === null ? undefined : detail.data?.step;
  const select = useCallback((seq: number | null) => void setParams({ seq, at: null, follow: false }), [setParams]);
  const wanted = at ?? seq;
  const position = wanted !== null && wanted < run.length ? wanted : null;
  const state = useStateAt(run.id, position);
  const scrubber = useRef<HTMLInputElement>(null);
  useHotkeys({ s: () => scrubber.current?.focus() });

  const layout = useRef<HTMLDivElement>(null);
  function close(): void {
    layout.current?.querySelector<HTMLElement>('[aria-current]')?.focus({ preventScroll: true });
    select(null);
  }
  const closeOnEscape = ({ key, target }: KeyboardEvent): unknown =>
    key === 'Escape' && !(target instanceof HTMLInputElement) && close();

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears Escape from the controls inside it
    <div
      ref={layout}
      onKeyDown={closeOnEscape}
      className="grid min-h-0 flex-1 grid-cols-1 gap-4 lg:grid-cols-[minmax(0,1fr)_clamp(22rem,31vw,36rem)] lg:grid-rows-1"
    >
      <div className="flex min-h-0 flex-col gap-2.5">
        {attempts.data ? (
          run.attempts > 0 && (
            <AttemptPicker
              attempts={attempts.data.attempts}
              total={run.attempts}
              chosen={attempt}
              onChoose={(number) => setParams({ attempt: number })}
            />
          )
        ) : (
          <QueryError query={attempts} label="the attempts" />
        )}
        {chosen && <AttemptStory attempt={chosen} />}
        {asked !== attempt && (
          <Notice>
            There is no attempt {asked}: this run has had {countOf(run.attempts, 'attempt')}.
          </Notice>
        )}
        <RunStrip
          run={run}
          position={position}
          state={state.data}
          scrubber={scrubber}
          onScrub={(to) => setParams({ at: to, follow: false })}
          onSelect={select}
        />
        {position !== null && <QueryError query={state} label="the state at this event" />}
        <StepTools
          run={run}
          q={q}
          only={only}
          seq={shown?.seq ?? position}
          following={follow}
          onFind={(changed) => setParams({ ...changed, follow: false })}
          onSelect={select}
          onFollow={(on) =>
            setParams(on ? { follow: true, seq: null, at: null, q: null, only: null } : { follow: false })
          }
        />
        {q?.trim() || only !== null ? (
          <FoundSteps key={`${only} ${q}`} run={run} q={q} only={only} attempt={attempt} seq={seq} onSelect={select} />
        ) : (
          <StepList
            run={run}
            attempt={attempt}
            attemptRow={chosen && (chosen.freshRow ?? 0)}
            seq={seq}
            selected={detail.isPlaceholderData ? undefined : shown}
            scrubbedRow={at === null || state.isPlaceholderData ? undefined : state.data?.row}
            following={follow}
            onSelect={select}
            onScrollBack={() => setParams({ follow: false })}
          />
        )}
      </div>
      <aside
        aria-label={seq === null ? 'About this run' : 'Selected step'}
        className={classes('card flex min-h-0 flex-col', seq !== null && SHEET)}
      >
        <header className="flex h-12 shrink-0 items-center gap-2 border-b pr-1 pl-4 text-sm sm:h-10">
          {shown && <StepIcon step={shown} />}
          <h2 className="flex-1 font-semibold">
            {seq === null ? 'About this run' : `Step ${shown?.seq ?? seq}`}
            {shown && <span className="font-normal text-muted"> · {kindOf(shown).label}</span>}
          </h2>
          {seq !== null && (
            <Button variant="ghost" size="icon" aria-label="Close step" onClick={close}>
              <X />
            </Button>
          )}
        </header>
        <div className="flex min-h-0 flex-1 flex-col gap-4 overflow-y-auto overscroll-contain p-4 *:shrink-0">
          {seq === null ? (
            <RunOverview run={run} />
          ) : (
            <Loaded query={detail} label="this step">
              {(data) => <StepPanel run={run} detail={data} />}
            </Loaded>
          )}
        </div>
      </aside>
    </div>
  );
}

export function Timeline({ id }: { id: string }): ReactNode {
  return (
    <RunFrame id={id} tab="timeline" className="lg:h-[calc(100dvh-3rem)] lg:min-h-168">
      {(run) => <Inspector run={run} />}
    </RunFrame>
  );
}
