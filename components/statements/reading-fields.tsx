/** What a person can say about how to read a statement. Each field's name is its parameter's. */
import type { ReactNode } from 'react';
import { SelectField, TextField } from '@/components/ui/field';
import type { ColumnChoice } from '@/lib/api/statements/statements';
import { FIELDS, type Field, NEEDED_FIELDS } from '@/lib/domain/statements/layouts';

const GRID = 'grid gap-4 sm:grid-cols-2 lg:grid-cols-3';

const COLUMN_WORDS: Record<Field, [label: string, hint?: string]> = {
  id: ['Provider’s id'],
  amount: ['Amount', 'In major units, such as dollars.'],
  currency: ['Currency'],
  time: ['Time'],
  reference: ['Reference', 'The idempotency key, if the provider lists it.'],
  kind: ['Kind of row', 'If it also lists other things, such as fees.'],
};

export function ColumnFields({ choice: { columns, found } }: { choice: ColumnChoice }): ReactNode {
  return (
    <div className={GRID}>
      {FIELDS.map((field) => {
        const [label, hint] = COLUMN_WORDS[field];
        const isNeeded = NEEDED_FIELDS.some((needed) => needed === field);
        return (
          <SelectField
            key={field}
            label={label}
            hint={hint}
            name={`${field}_column`}
            required={isNeeded}
            defaultValue={found[field]}
          >
            <option value="">{isNeeded ? 'Choose…' : 'None'}</option>
            {[...new Map(columns.map((column) => [column.name, column])).values()].map(({ name, example }) => (
              <option key={name} value={name}>
                {example ? `${name} (${example})` : name}
              </option>
            ))}
          </SelectField>
        );
      })}
    </div>
  );
}

export function SpellingFields(): ReactNode {
  const asShown = <option value="">As the file shows</option>;
  return (
    <div className={`${GRID} pt-3`}>
      <SelectField label="Decimal mark" name="decimal">
        {asShown}
        <option value="point">Point: 1,250.00</option>
        <option value="comma">Comma: 1.250,00</option>
      </SelectField>
      <SelectField label="Dates" name="dates">
        {asShown}
        <option value="dmy">Day first: 31/01/2027</option>
        <option value="mdy">Month first: 01/31/2027</option>
      </SelectField>
      <SelectField label="Sign of payments" name="payments">
        {asShown}
        <option value="positive">Only positive rows</option>
        <option value="negative">Only negative rows</option>
        <option value="both">Every row, whatever its sign</option>
      </SelectField>
      <TextField
        label="Kind to compare"
        name="kind"
        code
        hint="As its column spells it. For Stripe and Adyen, refunds."
      />
      <TextField label="Sheet" name="sheet" hint="If several hold payments." />
      <SelectField label="Columns" name="choose">
        <option value="">As recognised or remembered</option>
        <option value="true">Let me choose them</option>
      </SelectField>
    </div>
  );
}
