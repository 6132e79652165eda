CREATE INDEX "batches_by_run" ON "batch_runs" USING btree ("run_id");--> statement-breakpoint
CREATE INDEX "loose_words" ON "actions" USING btree ("position") WHERE "actions"."run_id" is null and "actions"."words" is not null;--> statement-breakpoint
-- An action's words can also be erased on their own, in the transaction that records which.
CREATE OR REPLACE FUNCTION allow_only_erasure() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF to_jsonb(NEW) - TG_ARGV = to_jsonb(OLD) - TG_ARGV AND (
    EXISTS (SELECT FROM actions WHERE run_id = OLD.run_id AND action = 'run.erase' AND xmin = pg_current_xact_id()::xid)
    OR TG_TABLE_NAME = 'actions' AND EXISTS (
      SELECT FROM (SELECT action, xmin FROM actions ORDER BY position DESC LIMIT 1) AS latest
      WHERE action = 'words.erase' AND xmin = pg_current_xact_id()::xid)
  ) THEN
    RETURN NEW;
  END IF;
  RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;
