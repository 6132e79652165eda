import type { ReactNode } from 'react';
import type { Finding } from '@/lib/api/audit/audit-answers';
import { findingWords } from '@/lib/api/audit/audit-words';
import { paths } from '@/lib/api/paths';
import { withPathWords } from '@/lib/json/path';
import { Link } from './link';

/** `linked`: the runs are in this store. */
export function Findings({ findings, linked }: { findings: Finding[]; linked?: boolean }): ReactNode {
  return (
    <ul className="my-1 flex list-disc flex-col gap-1 pl-4 empty:hidden">
      {findings.map((finding) => (
        <li key={findingWords(finding)} className="first-letter:uppercase">
          {linked && finding.runId ? (
            <Link href={paths.run(finding.runId, { seq: finding.seq })} className="link">
              {withPathWords(findingWords(finding))}
            </Link>
          ) : (
            withPathWords(findingWords(finding))
          )}
        </li>
      ))}
    </ul>
  );
}
