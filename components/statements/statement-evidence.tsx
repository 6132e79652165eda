/** What providers' statements say about a write, on its case. It is evidence, and fills in no form. */
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { ButtonLink } from '@/components/ui/button';
import { CopyButton } from '@/components/ui/copy-button';
import { Notice } from '@/components/ui/notice';
import { paths } from '@/lib/api/paths';
import { statementRowWords } from '@/lib/api/statements/statement-words';
import type { StatementRow } from '@/lib/api/statements/statements';
import { useMay } from '@/lib/client/access/me';

export function StatementEvidence({ rows }: { rows: StatementRow[] }): ReactNode {
  const reads = useMay('audit');
  return rows.map((row) => (
    <Notice
      key={row.finding}
      tone={row.result === 'settles' || row.suggestion ? 'info' : 'accent'}
      action={
        <span className="flex items-center gap-2">
          {row.payment?.id && (
            <CopyButton text={row.payment.id} label="Copy id">
              Copy id
            </CopyButton>
          )}
          {reads && row.statement && (
            <ButtonLink size="sm" href={paths.statement(row.statement, { result: row.result })}>
              Statement
            </ButtonLink>
          )}
        </span>
      }
    >
      <VisibleText text={statementRowWords(row)} />
    </Notice>
  ));
}
