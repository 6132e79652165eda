ALTER TABLE "events" ADD COLUMN "prompt" jsonb;--> statement-breakpoint
CREATE OR REPLACE TRIGGER events_erasure_only BEFORE UPDATE ON events FOR EACH ROW
  EXECUTE FUNCTION allow_only_erasure(envelope, note, ref, prompt);
