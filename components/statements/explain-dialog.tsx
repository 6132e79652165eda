import type { ReactNode } from 'react';
import { FormDialog } from '@/components/forms/form-dialog';
import { TextArea } from '@/components/ui/field';
import { statementPaths } from '@/lib/api/addresses';
import type { Explanation } from '@/lib/api/statements/statements';

interface ExplainProps {
  statement: string;
  which: Omit<Explanation, 'text'>;
  /** What is being explained, in a line. */
  about: string;
  onClose: () => void;
}

export function ExplainDialog({ statement, which, about, onClose }: ExplainProps): ReactNode {
  return (
    <FormDialog
      title="Explain"
      path={statementPaths.explain(statement)}
      fixed={which}
      submit="Remove from the inbox"
      onClose={onClose}
    >
      {(field) => (
        <>
          <p className="wrap-anywhere">{about}</p>
          <TextArea
            label="What did you find?"
            hint="It goes in the action log, and changes no write."
            {...field('text')}
          />
        </>
      )}
    </FormDialog>
  );
}
