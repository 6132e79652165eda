'use client';
/** The form that loads a statement. It asks about columns and spellings only when the server could not tell. */

import { useQueryState } from 'nuqs';
import { type FormEvent, type ReactNode, useState } from 'react';
import { ProjectField } from '@/components/access/projects';
import { Button, ButtonLink } from '@/components/ui/button';
import { FILE_PICKER, SelectField, TextField } from '@/components/ui/field';
import { Notice } from '@/components/ui/notice';
import { Panel } from '@/components/ui/panel';
import { ProgressBar } from '@/components/ui/progress-bar';
import { statementPaths, toolPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { verdictWords } from '@/lib/api/statements/statement-words';
import type { ColumnChoice, Reconciled } from '@/lib/api/statements/statements';
import type { ApiError } from '@/lib/client/request';
import { useApi } from '@/lib/client/use-api';
import { useHydrated } from '@/lib/client/use-hydrated';
import { useLongWork } from '@/lib/client/use-long-work';
import { useNavigate } from '@/lib/client/use-navigate';
import { ColumnFields, SpellingFields } from './reading-fields';

/** A refusal names the flag that would answer it. Here a field does. */
const FLAG = / \(--[^)]*\)/g;

export function LoadStatement(): ReactNode {
  const [asked] = useQueryState('tool');
  const { data: tools = [] } = useApi(toolPaths.all());
  const [file, setFile] = useState<File>();
  const [project, setProject] = useState<string>();
  const [choice, setChoice] = useState<ColumnChoice>();
  const [showsSpelling, setShowsSpelling] = useState(false);
  const { mutate, reset, data, error, isPending, progress } = useLongWork<Reconciled>();
  const [navigate, hydrated] = [useNavigate(), useHydrated()];
  const columnsOf = (refusal: Error | null): ColumnChoice | undefined => {
    const details = (refusal as ApiError | null)?.details;
    return details && 'columns' in details ? (details as unknown as ColumnChoice) : undefined;
  };

  function send(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const given = [...new FormData(event.currentTarget)].filter(([, value]) => value !== '') as [string, string][];
    mutate(
      { path: statementPaths.load({ ...Object.fromEntries(given), project, name: file?.name }), body: file },
      {
        onSuccess: ({ id, repeated }) => repeated || navigate(paths.statement(id)),
        onError(refusal) {
          setChoice((earlier) => columnsOf(refusal) ?? earlier);
          if (/\(--(decimal|dates|payments|sheet|kind)/.test(refusal.message)) setShowsSpelling(true);
        },
      },
    );
  }

  return (
    <Panel
      title="Load a statement"
      lead="Each payment on it is compared with one tool’s writes. Stripe’s and Adyen’s reports are recognised, and any other table is mapped once."
    >
      <form className="flex flex-col gap-4" onSubmit={send}>
        <div className="grid gap-4 sm:grid-cols-2 lg:grid-cols-3">
          <label className="flex min-w-0 flex-col gap-1.5 text-sm lg:col-span-2">
            <span className="font-medium">Statement, in CSV or XLSX</span>
            <input
              type="file"
              required
              accept=".csv,.tsv,.txt,.xlsx"
              disabled={!hydrated || isPending}
              className={`${FILE_PICKER} sm:py-0.75`}
              onChange={({ target }) => {
                setFile(target.files?.[0]);
                setChoice(undefined);
                reset();
              }}
            />
          </label>
          <SelectField
            label="Tool"
            name="tool"
            required
            defaultValue={asked ?? (tools.length === 1 ? tools[0]?.name : '')}
          >
            <option value="">Choose…</option>
            {tools.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </SelectField>
          <TextField label="First day" name="from" type="date" hint="If blank, that of the first payment." />
          <TextField label="Last day" name="to" type="date" hint="If blank, that of the last payment." />
          <TextField
            label="Time zone"
            name="zone"
            placeholder="UTC"
            code
            hint="Of those days, and of times that name none."
          />
          <ProjectField hint="If blank, every project that you see." onChange={setProject} />
        </div>
        {error &&
          (columnsOf(error) ? (
            <Notice tone="accent" title="Which column holds what?">
              {error.message.replace(FLAG, '').replace(/ The header, in row.*/s, '')} Your choice is remembered for
              files with this header.
            </Notice>
          ) : (
            <Notice tone="danger" title="The statement was not reconciled">
              {error.message.replace(FLAG, '')}
            </Notice>
          ))}
        {choice && <ColumnFields choice={choice} />}
        <details open={showsSpelling} onToggle={({ currentTarget }) => setShowsSpelling(currentTarget.open)}>
          <summary className="w-fit cursor-pointer text-sm text-muted max-sm:py-3 hover:text-ink">
            How the file is written
          </summary>
          <SpellingFields key={file?.name} />
        </details>
        <Button type="submit" variant="primary" className="self-start" disabled={!file} busy={isPending}>
          Reconcile
        </Button>
      </form>
      {isPending && <ProgressBar label="Reconciling" percent {...progress} />}
      {data?.repeated && (
        <Notice
          tone="info"
          title="This file was loaded before, so nothing was added"
          action={
            <ButtonLink size="sm" href={paths.statement(data.id)}>
              See its results
            </ButtonLink>
          }
        >
          {verdictWords(data)}.
        </Notice>
      )}
    </Panel>
  );
}
