ALTER TABLE "events" ADD COLUMN "call" text;--> statement-breakpoint
ALTER TABLE "events" ADD COLUMN "closes" integer;--> statement-breakpoint
ALTER TABLE "events" ADD COLUMN "written_by" text;--> statement-breakpoint
ALTER TABLE "events" ADD COLUMN "failed" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "events" ADD COLUMN "starts_path" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "writes" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "copies" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "failures" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
-- Notes lie outside the hash chain. They are matched as text, so that a damaged one cannot stop an upgrade.
ALTER TABLE events DISABLE TRIGGER events_erasure_only;--> statement-breakpoint
UPDATE events SET
  call = substring(note from '"call":"(\w+)"'),
  closes = substring(note from '"closes":(\d{1,9})')::int,
  written_by = substring(note from '"by":"(\w+)"'),
  failed = note LIKE '%"outcome":"failed"%' AND note NOT LIKE '%"doubt":true%' AND note NOT LIKE '%"unsent":"%',
  starts_path = note LIKE '%"branch":{%',
  note = replace(note, '"branch":{', '"path":{')
WHERE note ~ '"(call|closes|by|outcome|branch)":';--> statement-breakpoint
ALTER TABLE events ENABLE TRIGGER events_erasure_only;--> statement-breakpoint
-- The summary comes first in a record. Postgres's JSON operators would refuse a record that holds `\u0000`.
UPDATE runs SET
  writes = coalesce(substring(record from '"writes":(\d+)')::int, 0),
  copies = coalesce(substring(record from '"copies":(\d+)')::int, 0),
  failures = coalesce(substring(record from '"failures":(\d+)')::int, 0),
  record = replace(replace(record, '"branches":', '"laterPaths":'), '"firstBranch":', '"firstPathEnd":');--> statement-breakpoint
UPDATE search_chunks SET before = replace(replace(before, '"branches":', '"laterPaths":'), '"firstBranch":', '"firstPathEnd":')
WHERE before IS NOT NULL;
