import { Snowflake } from 'lucide-react';
import type { ReactNode } from 'react';
import { Form } from '@/components/forms/form';
import { Button } from '@/components/ui/button';
import { TextField } from '@/components/ui/field';
import { ExactTime } from '@/components/ui/time';
import type { Population } from '@/lib/api/audit/audit-answers';

type Draw = Record<'seed' | 'size' | 'above', string | null>;

interface SampleProps {
  population: Population;
  drawn: Draw;
  onDraw: (draw: Draw) => void;
  onLeave: () => void;
}

export function Sample({ population: { id, at, by, digest }, drawn, onDraw, onLeave }: SampleProps): ReactNode {
  function draw(form: FormData): void {
    const typed = (name: string): string | null => String(form.get(name)).trim() || null;
    onDraw({ seed: typed('seed'), size: typed('size'), above: typed('above') });
  }
  return (
    <div className="flex flex-col gap-3 border-t pt-3">
      <div className="flex items-start gap-2 text-sm">
        <Snowflake className="mt-0.5 size-4 shrink-0 text-info" />
        <p className="flex-1">
          <span className="font-semibold">Population {id}</span>, frozen by <bdi>{by}</bdi> at <ExactTime at={at} />.{' '}
          <span className="text-muted">
            Fingerprint <code title={digest}>{digest.slice(0, 12)}</code>. This page’s address gives anyone the same
            draw.
          </span>
        </p>
      </div>
      <Form className="grid grid-cols-2 items-end gap-3 md:flex" onSend={draw}>
        <TextField
          label="Seed"
          name="seed"
          className="col-span-2 md:w-56"
          placeholder="Any word or number"
          defaultValue={drawn.seed ?? ''}
          autoComplete="off"
          required
        />
        <TextField
          label="Draw"
          name="size"
          className="md:w-24"
          type="number"
          min={0}
          defaultValue={drawn.size ?? 25}
          required
        />
        <TextField
          label="Plus all above"
          name="above"
          className="md:w-36"
          inputMode="decimal"
          pattern="\d+(\.\d+)?"
          title="An amount such as 1000 or 999.99"
          placeholder="No amount"
          defaultValue={drawn.above ?? ''}
        />
        <Button type="submit" variant="primary">
          Draw the sample
        </Button>
        <Button variant="ghost" className="md:ml-auto" onClick={onLeave}>
          Back to live
        </Button>
      </Form>
    </div>
  );
}
