CREATE TABLE "notes" (
	"id" uuid PRIMARY KEY NOT NULL,
	"run_id" uuid NOT NULL,
	"seq" integer NOT NULL,
	"at" double precision NOT NULL,
	"kind" text NOT NULL,
	"text" text NOT NULL,
	"actor" json NOT NULL
);
--> statement-breakpoint
CREATE TABLE "owners" (
	"run_id" uuid NOT NULL,
	"seq" integer NOT NULL,
	"at" double precision NOT NULL,
	"person_id" text NOT NULL,
	"name" text NOT NULL,
	CONSTRAINT "owners_run_id_seq_pk" PRIMARY KEY("run_id","seq")
);
--> statement-breakpoint
CREATE TABLE "proposals" (
	"id" uuid PRIMARY KEY NOT NULL,
	"run_id" uuid NOT NULL,
	"seq" integer NOT NULL,
	"at" double precision NOT NULL,
	"status" text NOT NULL,
	"verdict" text NOT NULL,
	"output" text NOT NULL,
	"actor" json NOT NULL,
	"evidence" text
);
--> statement-breakpoint
CREATE TABLE "reports" (
	"run_id" uuid NOT NULL,
	"seq" integer NOT NULL,
	"digest" text NOT NULL,
	"at" double precision NOT NULL,
	"kind" text NOT NULL,
	"output" text NOT NULL,
	"refusal" text,
	"sender" text NOT NULL,
	CONSTRAINT "reports_run_id_seq_digest_pk" PRIMARY KEY("run_id","seq","digest")
);
--> statement-breakpoint
CREATE TABLE "resolutions" (
	"run_id" uuid NOT NULL,
	"seq" integer NOT NULL,
	"at" double precision NOT NULL,
	"request_id" uuid,
	"verdict" text NOT NULL,
	"route" text NOT NULL,
	"actor" json NOT NULL,
	"approver" json,
	"evidence" text,
	"override_reason" text,
	"took_over" boolean NOT NULL,
	CONSTRAINT "resolutions_run_id_seq_pk" PRIMARY KEY("run_id","seq")
);
--> statement-breakpoint
CREATE TABLE "reviews" (
	"run_id" uuid NOT NULL,
	"seq" integer NOT NULL,
	"kind" text NOT NULL,
	"at" double precision NOT NULL,
	"closed_at" double precision,
	CONSTRAINT "reviews_run_id_seq_kind_pk" PRIMARY KEY("run_id","seq","kind")
);
--> statement-breakpoint
ALTER TABLE "events" ADD COLUMN "ref" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "cause" text NOT NULL;--> statement-breakpoint
CREATE INDEX "notes_by_place" ON "notes" USING btree ("run_id","seq");--> statement-breakpoint
CREATE UNIQUE INDEX "pending_proposals" ON "proposals" USING btree ("run_id","seq") WHERE "proposals"."status" = 'pending';--> statement-breakpoint
CREATE INDEX "resolutions_by_time" ON "resolutions" USING btree ("at");--> statement-breakpoint
CREATE INDEX "open_reviews" ON "reviews" USING btree ("at") WHERE "reviews"."closed_at" is null;--> statement-breakpoint
CREATE INDEX "events_by_ref" ON "events" USING btree ("ref") WHERE "events"."ref" is not null;--> statement-breakpoint
CREATE INDEX "runs_needing_people" ON "runs" USING btree ("cause","slot") WHERE "runs"."state" in ('parked', 'blocked', 'stalled');--> statement-breakpoint
-- Room on each page for a run's next version, so that an update need not touch the indexes.
ALTER TABLE runs SET (fillfactor = 70);--> statement-breakpoint
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;--> statement-breakpoint
CREATE TRIGGER events_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();--> statement-breakpoint
CREATE TRIGGER resolutions_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON resolutions
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();--> statement-breakpoint
CREATE TRIGGER notes_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON notes
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();--> statement-breakpoint
CREATE TRIGGER tool_versions_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON tool_versions
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
