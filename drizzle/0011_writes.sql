CREATE TABLE "writes" (
	"run_id" uuid NOT NULL,
	"seq" integer NOT NULL,
	"project" text DEFAULT 'default' NOT NULL,
	"family" uuid,
	"tool" text,
	"tool_version" text,
	"effect" text,
	"basis" text,
	"identity" text,
	"identified_by" text,
	"nth" integer,
	"terms" text,
	"subject" text,
	"shared_key" text,
	"tries" json,
	"lane" text,
	"key" text,
	"amount" numeric,
	"currency" text,
	"provider_id" text,
	"outcome" text,
	"at" double precision,
	"settled_at" double precision,
	"settled_by" text,
	"released_at" double precision,
	"copy_run" uuid,
	"copy_seq" integer,
	"disputed" boolean,
	"correction" uuid,
	CONSTRAINT "writes_run_id_seq_pk" PRIMARY KEY("run_id","seq")
);
--> statement-breakpoint
-- Each row has only its place. The server fills in the rest from the log as it starts, because SQL cannot read every payload.
INSERT INTO writes (run_id, seq, shared_key)
SELECT run_id, seq, shared_keys.digest FROM events LEFT JOIN shared_keys USING (run_id, seq)
WHERE kind = 'ToolCallRequested' AND (note LIKE '%"call":"write"%' OR note LIKE '%"call":"idempotent"%');--> statement-breakpoint
DROP TABLE "shared_keys" CASCADE;--> statement-breakpoint
ALTER TABLE "resolutions" DROP CONSTRAINT "resolutions_run_id_seq_pk";--> statement-breakpoint
ALTER TABLE "resolutions" ADD CONSTRAINT "resolutions_run_id_seq_verdict_pk" PRIMARY KEY("run_id","seq","verdict");--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "parks_at" double precision;--> statement-breakpoint
CREATE UNIQUE INDEX "writes_by_identity" ON "writes" USING btree ("identity","nth");--> statement-breakpoint
CREATE UNIQUE INDEX "writes_by_shared_key" ON "writes" USING btree ("shared_key","nth") WHERE "writes"."shared_key" is not null;--> statement-breakpoint
CREATE INDEX "writes_by_lane" ON "writes" USING btree ("lane","at") WHERE "writes"."lane" is not null;--> statement-breakpoint
CREATE INDEX "runs_due_to_park" ON "runs" USING btree ("parks_at") WHERE "runs"."parks_at" is not null;--> statement-breakpoint
-- Each stalled write is looked at again under today's rules for sending one twice.
UPDATE runs SET parks_at = 0 WHERE cause = 'open_call';--> statement-breakpoint
-- "Held" now means a write that has not been sent. Text in a record is escaped, so only the key can match.
UPDATE runs SET record = replace(record, ',"held":[', ',"resolved":[');
