'use client';
import { type ReactNode, useState } from 'react';
import { ProjectTag } from '@/components/access/projects';
import { Form } from '@/components/forms/form';
import { VisibleText } from '@/components/payload/visible-text';
import { Button } from '@/components/ui/button';
import { Actions, Dialog } from '@/components/ui/dialog';
import { TextArea } from '@/components/ui/field';
import { Link } from '@/components/ui/link';
import { Notice } from '@/components/ui/notice';
import { Panel } from '@/components/ui/panel';
import { ProgressBar } from '@/components/ui/progress-bar';
import { auditPaths } from '@/lib/api/addresses';
import { looseTextWords, personChoice } from '@/lib/api/erasure/person-choice';
import type { ErasureReport, PersonsData } from '@/lib/api/erasure/routes';
import { paths } from '@/lib/api/paths';
import { countOf, formatCount } from '@/lib/client/format';
import { useLongWork } from '@/lib/client/use-long-work';
import { ErasureResult, ErasureWarning } from './erase';

type Found = PersonsData['runs'][number];

const NOTHING: PersonsData = { runs: [], groups: [], texts: 0 };

interface FoundRunProps {
  run: Found;
  /** How many other runs are erased with it. */
  others: number;
  chosen: boolean;
  toggle(): void;
}

function FoundRun({ run, others, chosen, toggle }: FoundRunProps): ReactNode {
  const { id, name, project, state, foundAs, blocked, takes } = run;
  return (
    <li className="flex gap-3 px-3 py-2.5 [contain-intrinsic-size:auto_60px] [content-visibility:auto]">
      <input
        type="checkbox"
        className="mt-0.75 size-4 shrink-0 accent-ink"
        aria-label={`Erase ${name}`}
        checked={chosen}
        disabled={blocked}
        onChange={toggle}
      />
      <div className="min-w-0 wrap-anywhere">
        <div className="flex flex-wrap items-center gap-x-2">
          <Link href={paths.run(id)} target="_blank" className="link font-medium">
            <VisibleText text={name} />
          </Link>
          <ProjectTag of={project} />
        </div>
        <p className="text-sm text-muted">
          Holds <VisibleText text={foundAs} />.{' '}
          {blocked &&
            `${others > 0 ? 'It or a related run' : 'It'} is not done. Settle or abandon that, and then look again. `}
          {!blocked && state !== 'closed' && 'It will be finished first. '}
          {others > 0 &&
            `It is erased only together with ${countOf(others, 'related run')}${takes > 0 ? ` (${formatCount(takes)} not listed)` : ''}.`}
        </p>
      </div>
    </li>
  );
}

export function FindPerson(): ReactNode {
  const [typed, setTyped] = useState('');
  const [identifiers, setIdentifiers] = useState<string[]>([]);
  const [kept, setKept] = useState<string[]>([]);
  const [reason, setReason] = useState<string>();
  const find = useLongWork<PersonsData>();
  const erase = useLongWork<ErasureReport>();
  const found = find.data ?? NOTHING;
  const { runs, groups, texts } = found;
  const { chosen, what } = personChoice(found, kept);
  const groupOf = ({ group }: Found): string[] => groups[group] ?? [];

  function toggle(run: Found): void {
    setKept(chosen.has(run.id) ? [...kept, run.id] : kept.filter((id) => !groupOf(run).includes(id)));
  }

  function search(): void {
    const lines = typed.split('\n').flatMap((line) => line.trim() || []);
    setIdentifiers(lines);
    setKept([]);
    erase.reset();
    find.mutate({ path: auditPaths.findPerson(), body: JSON.stringify({ identifiers: lines }) });
  }

  function confirm(): void {
    const body = JSON.stringify({ identifiers, runs: [...chosen], keep: kept, reason });
    erase.mutate({ path: auditPaths.erasePerson(), body }, { onSuccess: () => setReason(undefined) });
  }

  const left = runs.filter(({ blocked }) => blocked).length;
  return (
    <Panel title="Find a person’s data" lead="Reads every run, masked values included. Each search is logged.">
      <Form className="flex flex-col items-start gap-3" onSend={search}>
        <TextArea
          label="Address, name or number"
          hint="One to a line. A run that holds any of them is listed."
          className="w-full max-w-md"
          autoComplete="off"
          required
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <Button type="submit" busy={find.isPending} disabled={erase.isPending}>
          Find
        </Button>
      </Form>
      {find.isPending && <ProgressBar label="Events read" {...find.progress} />}
      {find.error && <Notice tone="danger">{find.error.message}</Notice>}
      {erase.data && <ErasureResult report={erase.data} />}
      {erase.data && left > 0 && (
        <Notice tone="accent">Not erased, since they or related runs are still open: {countOf(left, 'run')}.</Notice>
      )}
      {find.data && !erase.data && (
        <>
          <div className="flex flex-wrap items-center justify-between gap-3">
            <p role="status" className="font-medium">
              {runs.length + texts === 0 ? 'Nothing holds that.' : `Found in ${countOf(runs.length, 'run')}`}
              {texts > 0 && `, and in ${looseTextWords(texts)}`}
            </p>
            {runs.length + texts > 0 && (
              <Button disabled={!what} onClick={() => setReason('')}>
                Erase {what}
              </Button>
            )}
          </div>
          <ul className="card divide-y empty:hidden">
            {runs.map((run) => (
              <FoundRun
                key={run.id}
                run={run}
                others={groupOf(run).length - 1}
                chosen={chosen.has(run.id)}
                toggle={() => toggle(run)}
              />
            ))}
          </ul>
        </>
      )}
      <Dialog open={reason !== undefined} title={`Erase ${what}?`} onClose={() => setReason(undefined)}>
        <ErasureWarning value={reason ?? ''} onChange={({ target }) => setReason(target.value)} />
        {erase.isPending && <ProgressBar label="Erasing" {...erase.progress} />}
        {erase.error && <Notice tone="danger">{erase.error.message}</Notice>}
        <Actions onCancel={() => setReason(undefined)}>
          <Button variant="danger" disabled={!reason?.trim()} busy={erase.isPending} onClick={confirm}>
            Erase for good
          </Button>
        </Actions>
      </Dialog>
    </Panel>
  );
}
