'use client';
import { type ReactNode, useState } from 'react';
import { ProjectField } from '@/components/access/projects';
import { Button, ButtonLink } from '@/components/ui/button';
import { FILE_PICKER } from '@/components/ui/field';
import { Findings } from '@/components/ui/findings';
import { Notice } from '@/components/ui/notice';
import { Panel } from '@/components/ui/panel';
import { ProgressBar } from '@/components/ui/progress-bar';
import { auditPaths } from '@/lib/api/addresses';
import type { ImportReport } from '@/lib/api/audit/audit-answers';
import { importWords } from '@/lib/api/audit/audit-words';
import { paths } from '@/lib/api/paths';
import { useLongWork } from '@/lib/client/use-long-work';

const PARTS = [
  { part: 'file', label: 'File', hint: 'A Salvor store, a history, JSON Lines or a bundle.' },
  { part: 'wal', label: 'Its -wal file', hint: 'If the store has one. The newest events may be only there.' },
  { part: 'anchor', label: 'Anchor', hint: 'Optional. Shows a run that was rewritten or removed.' },
] as const;

export function ImportRuns(): ReactNode {
  const [{ file, wal, anchor }, setFiles] = useState<Partial<Record<(typeof PARTS)[number]['part'], File>>>({});
  const [project, setProject] = useState<string>();
  const { mutate, data, error, isPending, progress } = useLongWork<ImportReport>();
  const upload = (): void =>
    mutate({
      path: auditPaths.import({ name: file?.name, file: file?.size, wal: wal?.size, anchor: anchor?.size, project }),
      body: new Blob([file, wal, anchor].filter((part) => part !== undefined)),
    });
  const [title, detail] = data ? importWords(data) : [];
  return (
    <Panel
      title="Import runs"
      lead="Events keep their bytes, times and hashes. Importing a file again adds only what is new."
    >
      <div className="grid gap-4 md:grid-cols-3">
        {PARTS.map(({ part, label, hint }) => (
          <label key={part} className="flex min-w-0 flex-col gap-1.5 text-sm">
            <span className="font-medium">{label}</span>
            <input
              type="file"
              className={FILE_PICKER}
              onChange={({ target }) => setFiles((files) => ({ ...files, [part]: target.files?.[0] }))}
            />
            <span className="text-muted">{hint}</span>
          </label>
        ))}
      </div>
      <ProjectField
        hint="Where new runs go. If this is blank, they go to default."
        className="max-w-sm"
        onChange={setProject}
      />
      <Button variant="primary" className="self-start" disabled={!file} busy={isPending} onClick={upload}>
        Import
      </Button>
      {isPending && <ProgressBar label="Events read" {...progress} />}
      {error && <Notice tone="danger">{error.message}</Notice>}
      {data && (
        <Notice
          tone={data.failedCount > 0 ? 'danger' : 'good'}
          title={title}
          action={
            <ButtonLink size="sm" href={paths.runs()}>
              See the runs
            </ButtonLink>
          }
        >
          {detail}
          <Findings findings={data.failed} />
        </Notice>
      )}
    </Panel>
  );
}
