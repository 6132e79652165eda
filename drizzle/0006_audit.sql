CREATE TABLE "broken_runs" (
	"run_id" uuid PRIMARY KEY NOT NULL,
	"seq" integer NOT NULL,
	"problem" text NOT NULL,
	"at" double precision NOT NULL
);
--> statement-breakpoint
CREATE TABLE "masked_values" (
	"run_id" uuid NOT NULL,
	"rules" text NOT NULL,
	"through" integer NOT NULL,
	"found" text NOT NULL,
	CONSTRAINT "masked_values_run_id_rules_through_pk" PRIMARY KEY("run_id","rules","through")
);
--> statement-breakpoint
ALTER TABLE "actions" ADD COLUMN "words" text;--> statement-breakpoint
-- Erasure is the one change that append-only rows can take. The trigger's arguments name the columns that it touches,
-- and it passes only in the transaction that records the erasure of that run.
CREATE FUNCTION allow_only_erasure() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF to_jsonb(NEW) - TG_ARGV = to_jsonb(OLD) - TG_ARGV AND EXISTS (
    SELECT FROM actions WHERE run_id = OLD.run_id AND action = 'run.erase' AND xmin = pg_current_xact_id()::xid
  ) THEN
    RETURN NEW;
  END IF;
  RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;--> statement-breakpoint
DO $$
DECLARE
  guarded record;
BEGIN
  FOR guarded IN SELECT * FROM (VALUES
    ('events', 'envelope, note, ref'),
    ('actions', 'words'),
    ('resolutions', 'evidence, override_reason'),
    ('notes', 'text')
  ) AS tables (name, erased) LOOP
    EXECUTE format('CREATE OR REPLACE TRIGGER %I BEFORE DELETE OR TRUNCATE ON %I FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()',
      guarded.name || '_append_only', guarded.name);
    EXECUTE format('CREATE TRIGGER %I BEFORE UPDATE ON %I FOR EACH ROW EXECUTE FUNCTION allow_only_erasure(%s)',
      guarded.name || '_erasure_only', guarded.name, guarded.erased);
  END LOOP;
END $$;--> statement-breakpoint
DROP FUNCTION refuse_action_change();
