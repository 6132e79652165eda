CREATE TABLE "batch_runs" (
	"batch_id" uuid NOT NULL,
	"position" integer NOT NULL,
	"run_id" uuid NOT NULL,
	"expected_head" text NOT NULL,
	"expected_attempts" integer NOT NULL,
	"outcome" text NOT NULL,
	CONSTRAINT "batch_runs_batch_id_position_pk" PRIMARY KEY("batch_id","position")
);
--> statement-breakpoint
CREATE TABLE "batches" (
	"id" uuid PRIMARY KEY NOT NULL,
	"at" double precision NOT NULL,
	"filter" text NOT NULL,
	"status" text NOT NULL,
	"actor" json NOT NULL,
	"reason" text
);
--> statement-breakpoint
CREATE TABLE "search_chunks" (
	"run_id" uuid NOT NULL,
	"part" integer NOT NULL,
	"first_seq" integer NOT NULL,
	"last_seq" integer NOT NULL,
	"terms" integer[] NOT NULL,
	"offsets" smallint[] NOT NULL,
	"before" text,
	CONSTRAINT "search_chunks_run_id_part_pk" PRIMARY KEY("run_id","part")
);
--> statement-breakpoint
CREATE TABLE "search_cursor" (
	"version" double precision NOT NULL,
	"slot" double precision NOT NULL
);
--> statement-breakpoint
CREATE TABLE "search_runs" (
	"run_id" uuid PRIMARY KEY NOT NULL,
	"length" integer DEFAULT 0 NOT NULL,
	"queued" boolean DEFAULT false NOT NULL,
	"name" text,
	"facets" text,
	"summary" text
);
--> statement-breakpoint
ALTER TABLE "batch_runs" ADD CONSTRAINT "batch_runs_batch_id_batches_id_fk" FOREIGN KEY ("batch_id") REFERENCES "public"."batches"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "running_batches" ON "batches" USING btree ("at") WHERE "batches"."status" = 'running';--> statement-breakpoint
CREATE INDEX "search_chunks_by_term" ON "search_chunks" USING gin ("terms") WITH (gin_pending_list_limit=128);--> statement-breakpoint
CREATE INDEX "search_runs_by_name" ON "search_runs" USING btree ("name" text_pattern_ops);--> statement-breakpoint
CREATE INDEX "search_runs_queued" ON "search_runs" USING btree ("run_id") WHERE "search_runs"."queued";--> statement-breakpoint
INSERT INTO search_cursor (version, slot) VALUES (1, 0);--> statement-breakpoint
-- Left to itself the planner may read every chunk in search of a rare term, hoping to meet the limit early.
CREATE FUNCTION search_hits(wanted integer[], most integer) RETURNS SETOF uuid LANGUAGE sql STABLE
  SET enable_seqscan = off SET jit = off SET max_parallel_workers_per_gather = 0
  AS 'SELECT run_id FROM search_chunks WHERE terms @> wanted LIMIT most';
