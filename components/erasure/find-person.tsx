'use client';
import { type ReactNode, useState } from 'react';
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
import type { ErasureReport, PersonsData } from '@/lib/api/erasure/routes';
import { paths } from '@/lib/api/paths';
import { countOf } from '@/lib/client/format';
import { useLongWork } from '@/lib/client/use-long-work';
import { ErasureResult, ErasureWarning, looseTextWords } from './erase';

type Found = PersonsData['runs'][number];

function FoundRun({ run, chosen, toggle }: { run: Found; chosen: boolean; toggle(): void }): ReactNode {
  const { id, name, state, foundAs, blocked, takes } = run;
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
        <Link href={paths.run(id)} target="_blank" className="link font-medium">
          <VisibleText text={name} />
        </Link>
        <p className="text-sm text-muted">
          Holds <VisibleText text={foundAs} />.{' '}
          {blocked && 'It is not done. Settle or abandon it, and then look again. '}
          {!blocked && state !== 'closed' && 'It will be finished first. '}
          {takes > 0 && `Erasing it also erases ${countOf(takes, 'related run')}.`}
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
  const { runs = [], texts = 0 } = find.data ?? {};
  const chosen = runs.filter(({ id, blocked }) => !blocked && !kept.includes(id)).map(({ id }) => id);
  const what = [chosen.length > 0 && countOf(chosen.length, 'run'), texts > 0 && looseTextWords(texts)].filter(Boolean);

  function search(): void {
    const lines = typed.split('\n').flatMap((line) => line.trim() || []);
    setIdentifiers(lines);
    setKept([]);
    erase.reset();
    find.mutate({ path: auditPaths.findPerson(), body: JSON.stringify({ identifiers: lines }) });
  }

  function confirm(): void {
    const body = JSON.stringify({ identifiers, runs: chosen, keep: kept, reason });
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
      {erase.data && left > 0 && <Notice tone="accent">Still open, and so not erased: {countOf(left, 'run')}.</Notice>}
      {find.data && !erase.data && (
        <>
          <p role="status" className="font-medium">
            {runs.length + texts === 0 ? 'Nothing holds that.' : `Found in ${countOf(runs.length, 'run')}`}
            {texts > 0 && `, and in ${looseTextWords(texts)}`}
          </p>
          <ul className="card max-h-96 divide-y overflow-y-auto empty:hidden">
            {runs.map((run) => (
              <FoundRun
                key={run.id}
                run={run}
                chosen={!run.blocked && !kept.includes(run.id)}
                toggle={() => setKept(kept.includes(run.id) ? kept.filter((id) => id !== run.id) : [...kept, run.id])}
              />
            ))}
          </ul>
          {what.length > 0 && (
            <Button className="self-start" onClick={() => setReason('')}>
              Erase {what.join(' and ')}
            </Button>
          )}
        </>
      )}
      <Dialog open={reason !== undefined} title={`Erase ${what.join(' and ')}?`} onClose={() => setReason(undefined)}>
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
