import type { CaseView } from '@/lib/api/cases/case-answers';
import type { HoldVerdict } from '@/lib/domain/writes/hold';
import type { Finding } from './findings';
import type { ValueDraft } from './value-fields';

export interface FormDraft extends ValueDraft {
  finding: Finding;
  holdVerdict: HoldVerdict;
  evidence: string;
}

export interface DraftProps {
  view: CaseView;
  draft: Partial<FormDraft>;
  onDraft: (change: Partial<FormDraft> | undefined) => void;
}
