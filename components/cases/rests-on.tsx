/** Where each input of a write first appears. It is asked for after the first screen, which a long log must not delay. */

import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Link } from '@/components/ui/link';
import { Loaded } from '@/components/ui/states';
import { graphPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { useApi } from '@/lib/client/use-api';
import type { WriteInput } from '@/lib/domain/runs/graph/shapes';
import { pathWords } from '@/lib/json/path';
import { Section } from './section';

const UNTRACED = {
  hidden: 'is hidden, so it was not traced.',
  common: 'is too common a value to trace.',
  unseen: 'matches nothing earlier in the log.',
};

function Field({ path }: { path: string }): ReactNode {
  return (
    <code className="text-xs">
      <VisibleText text={pathWords(path) || 'the whole value'} />
    </code>
  );
}

function Origin({ input: { source, untraced = 'unseen' } }: { input: WriteInput }): ReactNode {
  if (!source) return UNTRACED[untraced];
  const { found, step, path, within, blind } = source;
  if (!step) return 'matches an input given to the run.';
  const link = (
    <Link href={paths.run(step.run, { seq: step.seq })} className="link whitespace-nowrap">
      step {step.seq}
      {step.branch && ' of a branch'}
    </Link>
  );
  if (found === 'given') return <>first appears in what the model was told, at {link}.</>;
  if (found === 'model') {
    return (
      <>
        was supplied only by the model, at {link}.{blind && ' Its prompt was not recorded, and may have held it.'}
      </>
    );
  }
  return (
    <>
      matches the result of <VisibleText text={step.agent} />, {link}, {within && 'within '}
      <Field path={path} />.{step.byOperator && ' A person entered that result.'}
    </>
  );
}

export function RestsOn({ runId, seq }: { runId: string; seq: number }): ReactNode {
  const query = useApi(graphPaths.sources(runId, seq));
  if (query.data?.inputs.length === 0) return null;
  return (
    <Section title="This write rests on">
      <Loaded query={query} label="its sources">
        {({ inputs, omitted }) => (
          <>
            <ul className="flex flex-col gap-2 text-sm text-muted wrap-anywhere">
              {inputs.map((input) => (
                <li key={input.path}>
                  <Field path={input.path} />
                  <p>
                    <span className="font-medium text-ink">
                      <VisibleText text={input.value || '""'} />
                    </span>{' '}
                    <Origin input={input} />
                  </p>
                </li>
              ))}
              {omitted > 0 && <li>And {omitted} more, not traced.</li>}
            </ul>
            <p className="text-xs text-muted">
              A match shows where a value first appeared, not what caused the write.{' '}
              <Link href={paths.graph(runId, { seq })} className="link">
                See the graph
              </Link>
            </p>
          </>
        )}
      </Loaded>
    </Section>
  );
}
