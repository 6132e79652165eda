'use client';
/** A run as a conversation: for each turn, what was asked, looked up, changed and answered. */
import { GitFork } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { RunFrame } from '@/components/runs/run-frame';
import { Link } from '@/components/ui/link';
import { Notice } from '@/components/ui/notice';
import { Pager } from '@/components/ui/pager';
import { Loaded } from '@/components/ui/states';
import { runPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { STORY_ROWS } from '@/lib/api/runs/paging';
import type { RunDetail } from '@/lib/api/runs/runs';
import type { Step } from '@/lib/api/runs/timeline';
import { storyParams } from '@/lib/client/runs/run-params';
import { turnsOf } from '@/lib/client/runs/story-turns';
import { useApi } from '@/lib/client/use-api';
import { moveFocus, useHotkeys } from '@/lib/client/use-hotkeys';
import { Turn } from './turn';

const LINES = 'main [data-seq]';

/** Whoever came for the first turn must not take the last answer for its outcome. */
function WentOn({ run, latest }: { run: RunDetail; latest: Step[] }): ReactNode {
  if (latest.length === 0) return null;
  return (
    <Notice
      icon={GitFork}
      title="This thread went on after its first turn, so its last answer may be about something else"
    >
      {latest.map(({ seq, title, call }) => (
        <p key={seq}>
          {call === 'model' ? 'Last answer: ' : 'Last call: '}
          <Link href={paths.story(run.id, { seq })} scroll={false} className="link">
            <VisibleText text={title} />
          </Link>
        </p>
      ))}
    </Notice>
  );
}

function Turns({ run }: { run: RunDetail }): ReactNode {
  const [{ from, seq }, setParams] = useQueryStates(storyParams, { history: 'push', scroll: true });
  useHotkeys({ j: () => moveFocus(LINES, 1), k: () => moveFocus(LINES, -1) });
  return (
    <div className="flex w-full max-w-4xl flex-col gap-4">
      <Loaded query={useApi(runPaths.story(run.id, from, seq), { keepPrevious: true })} label="the story">
        {(story) => (
          <>
            <WentOn run={run} latest={story.latest} />
            {turnsOf(story.entries).map((entries) => (
              <Turn key={entries[0].step.seq} run={run} entries={entries} seq={seq} />
            ))}
            {story.entries.length === 0 && (
              <Notice>These steps hold no call or message. The timeline shows them all.</Notice>
            )}
            <Pager
              label="Pages of steps"
              from={story.from}
              size={STORY_ROWS}
              total={run.rows}
              onPage={(next) => setParams({ from: next, seq: null })}
            />
          </>
        )}
      </Loaded>
    </div>
  );
}

export function Story({ id }: { id: string }): ReactNode {
  return (
    <RunFrame id={id} tab="story">
      {(run) => <Turns run={run} />}
    </RunFrame>
  );
}
