ALTER TABLE "runs" ADD COLUMN "name" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "erased" boolean DEFAULT false NOT NULL;--> statement-breakpoint
UPDATE runs SET
  name = substring(head from '^\{"name":("(?:[^"\\]|\\.)*")'),
  erased = record LIKE '%"erasedAt":%',
  record = replace(record, '"barren":', '"triesWithoutProgress":');
