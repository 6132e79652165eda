/** The value to record: fields made from its schema or, failing that or on request, its exact JSON text. */

import { Lock } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Button } from '@/components/ui/button';
import { Fact, Facts } from '@/components/ui/facts';
import { SelectField, TextArea, TextField } from '@/components/ui/field';
import { buildValue, shownText, type Typed, typedFor } from '@/lib/client/cases/form-value';
import { type Field, isRequired } from '@/lib/client/cases/schema-form';
import { prettyJson } from '@/lib/json/pretty';

export interface ValueDraft {
  typed: Typed;
  /** Set while the JSON editor is in use. */
  json: string;
}

function Control({
  field,
  typed,
  error,
  onType,
}: {
  field: Field;
  typed: Typed;
  error?: string;
  onType: (text: string) => void;
}): ReactNode {
  const { control } = field;
  const unit = control.type === 'money' ? ` (${control.denomination.currency})` : '';
  const shared = {
    label: `${field.label}${unit}${isRequired(field) ? '' : ' (optional)'}`,
    hint: field.hint,
    error,
    value: shownText(field, typed),
    onChange: (event: { target: { value: string } }) => onType(event.target.value),
  };
  switch (control.type) {
    case 'choice':
      return (
        <SelectField {...shared}>
          {(control.options.length > 1 || !isRequired(field)) && <option value="">Choose…</option>}
          {control.options.map(({ label, value }) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </SelectField>
      );
    case 'mcp':
      return <TextArea {...shared} />;
    case 'lines':
    case 'json':
      return (
        <TextArea {...shared} code hint={field.hint ?? (control.type === 'lines' ? 'One on each line.' : 'As JSON.')} />
      );
    default:
      return <TextField {...shared} code inputMode={control.type === 'text' ? undefined : 'decimal'} />;
  }
}

interface ValueFieldsProps {
  fields: Field[];
  draft: Partial<ValueDraft>;
  /** By path. `$` is for the value as a whole. */
  errors: Record<string, string>;
  onDraft: (change: Partial<ValueDraft>) => void;
}

export function ValueFields({ fields, draft: { typed = {}, json }, errors, onDraft }: ValueFieldsProps): ReactNode {
  const asJson = json !== undefined || fields.length === 0;
  const locked = fields.flatMap(({ label, path, control }) =>
    control.type === 'locked' ? [{ label, path, text: control.option.label }] : [],
  );
  /** The JSON text that the form could not take over. */
  const [unfit, setUnfit] = useState<string>();
  function toggle(): void {
    const fromForm = prettyJson(buildValue(fields, typed).text);
    const edited = json === undefined || json === fromForm ? typed : typedFor(fields, json);
    if (edited) onDraft({ typed: edited, json: asJson ? undefined : fromForm });
    else setUnfit(json);
  }
  const stays = json !== undefined && unfit === json;
  return (
    <>
      {asJson ? (
        <TextArea
          label="Result, as JSON"
          code
          rows={7}
          hint="It is recorded exactly as written."
          error={stays ? 'The form cannot hold all of this. Go on in JSON, or clear it to use the form.' : errors.$}
          value={json ?? ''}
          onChange={(event) => onDraft({ json: event.target.value })}
        />
      ) : (
        <>
          {locked.length > 0 && (
            <div className="flex items-start justify-between gap-3 rounded-md bg-sunken px-3 py-2.5">
              <Facts>
                {locked.map(({ label, path, text }) => (
                  <Fact key={path} label={label}>
                    <span className="font-medium">
                      <VisibleText text={text} />
                    </span>
                  </Fact>
                ))}
              </Facts>
              <span className="caption flex shrink-0 items-center gap-1 leading-5">
                <Lock className="size-3" />
                As requested
              </span>
            </div>
          )}
          {fields
            .filter(({ control }) => control.type !== 'locked')
            .map((field) => (
              <Control
                key={field.path}
                field={field}
                typed={typed}
                error={errors[field.path]}
                onType={(text) => onDraft({ typed: { ...typed, [field.path]: text } })}
              />
            ))}
        </>
      )}
      {fields.length > 0 && (
        <Button variant="ghost" size="sm" className="-mx-3 -my-2 self-start sm:-mx-2.5" onClick={toggle}>
          {asJson ? 'Use the form' : 'Edit as JSON'}
        </Button>
      )}
    </>
  );
}
