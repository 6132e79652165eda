'use client';
import { ChevronRight, Wrench } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Rows, Section } from '@/components/forms/settings-section';
import { PayloadView } from '@/components/payload/payload-view';
import { TestLookup } from '@/components/providers/test-lookup';
import { Badge } from '@/components/ui/badge';
import { classes } from '@/components/ui/classes';
import { Fact, Facts } from '@/components/ui/facts';
import { Notice } from '@/components/ui/notice';
import { Empty, Loaded } from '@/components/ui/states';
import { api, at } from '@/lib/api/client';
import type { ToolView } from '@/lib/api/tools/tools';
import { useMay } from '@/lib/client/access/me';
import { countOf } from '@/lib/client/format';
import { useApi } from '@/lib/client/use-api';
import { useHydrated } from '@/lib/client/use-hydrated';
import { humanize } from '@/lib/domain/text';

function trustOf({ effect, trust_completion, on_crash }: ToolView): string {
  if (!trust_completion) return 'A person confirms every result.';
  if (effect !== 'write') return 'The agent reports the result.';
  return `The agent reports the result. After a crash, ${on_crash === 'park' ? 'a person decides' : 'it runs again under the same key'}.`;
}

/** What becomes of a write that repeats another, fails, or ends in doubt. */
function WriteFacts({ tool }: { tool: ToolView }): ReactNode {
  const { effect, identity, declined, trust_completion, on_crash, on_repeat, repeat_window_days: days } = tool;
  return (
    <>
      <Fact label="Same write if">
        {identity.length > 0 ? `Equal in ${identity.join(' and ')}` : 'The whole input is equal'}
      </Fact>
      {effect === 'write' && (
        <Fact label="A repeat">
          {on_repeat === 'allow'
            ? 'Is made, and marked as repeated'
            : `Is held for a person within ${countOf(days, 'day')}${identity.length > 0 ? '' : ', in the same run only'}`}
        </Fact>
      )}
      <Fact label="Declined if">
        The tool throws <code>Declined</code>
        {declined.length > 0 && ', or its error matches:'}
        {declined.map((pattern) => (
          <code key={pattern} className="block">
            {pattern}
          </code>
        ))}
      </Fact>
      <Fact label="If in doubt">
        {trust_completion && on_crash === 'retry' ? 'It is sent again under the same key' : 'It waits for a person'}
      </Fact>
    </>
  );
}

/** A misspelt name masks nothing, and this is the only sign of it. */
function NamesNeverHeld({ tools }: { tools: ToolView[] }): ReactNode {
  const names = new Set(tools.flatMap(({ mask }) => mask.filter(({ held }) => !held).map(({ name }) => name)));
  if (names.size === 0) return null;
  return (
    <Notice tone="info" title={`${countOf(names.size, 'masked name')} never seen in a payload`}>
      <code>{[...names].join(', ')}</code>. If runs already have this data, check the spelling: a wrong name hides
      nothing.
    </Notice>
  );
}

function ToolRow({ tool }: { tool: ToolView }): ReactNode {
  const [open, setOpen] = useState(false);
  const [hydrated, acts] = [useHydrated(), useMay('resolve')];
  const { name, effect, idempotency_key: key, require_equal: equal, mask, version, source } = tool;
  return (
    <li>
      <button
        type="button"
        aria-expanded={open}
        disabled={!hydrated}
        onClick={() => setOpen(!open)}
        className="flex w-full items-center gap-3 px-4 py-2.5 text-left"
      >
        <span className="min-w-0 flex-1">
          <code className="block font-medium wrap-anywhere">{name}</code>
          <span className="block text-sm text-muted">{trustOf(tool)}</span>
        </span>
        <Badge tone={effect === 'read' ? 'neutral' : 'info'}>{humanize(effect)}</Badge>
        <ChevronRight className={classes('size-4 shrink-0 text-muted transition-transform', open && 'rotate-90')} />
      </button>
      {open && (
        <div className="flex flex-col gap-3 px-4 pt-1 pb-4">
          <Facts>
            <Fact label="Key">
              {key.length > 0 ? `One per thread for each ${key.join(' and ')}` : 'A new one for each call'}
            </Fact>
            {equal.length > 0 && <Fact label="Result must repeat">{equal.join(', ')}</Fact>}
            {effect !== 'read' && <WriteFacts tool={tool} />}
            {mask.length > 0 && (
              <Fact label="Masks">
                {mask.map(({ name, held }) => (held ? name : `${name} (never seen)`)).join(', ')}
              </Fact>
            )}
            {tool.lookup && (
              <Fact label="Lookup">
                {tool.lookup.url ? <code>{tool.lookup.url}</code> : 'The tool’s own function'}.{' '}
                {tool.lookup.settle === 'found' ? 'What it finds settles itself.' : 'A person confirms what it finds.'}
              </Fact>
            )}
            <Fact label="Version">
              <code>{version}</code>
            </Fact>
          </Facts>
          {tool.lookup?.url && acts && <TestLookup tool={name} />}
          <PayloadView label="Declaration" payload={{ text: source }} />
        </div>
      )}
    </li>
  );
}

export function Tools(): ReactNode {
  const query = useApi(at(api.tools));
  return (
    <Section lead="What agents may call. To change one, edit its file and restart the server.">
      <NamesNeverHeld tools={query.data ?? []} />
      <Loaded query={query} label="tools">
        {(tools) =>
          tools.length === 0 ? (
            <Empty card icon={Wrench} title="No tools are declared">
              An agent’s tool calls are refused until they are. Start the server with{' '}
              <code className="whitespace-nowrap">--tools FOLDER</code>.
            </Empty>
          ) : (
            <Rows label="Tools">
              {tools.map((tool) => (
                <ToolRow key={tool.name} tool={tool} />
              ))}
            </Rows>
          )
        }
      </Loaded>
    </Section>
  );
}
