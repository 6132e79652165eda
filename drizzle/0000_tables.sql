CREATE TABLE "actions" (
	"position" integer PRIMARY KEY NOT NULL,
	"entry" text NOT NULL,
	"hash" text NOT NULL,
	"at" double precision NOT NULL,
	"action" text NOT NULL,
	"actor_id" text NOT NULL,
	"run_id" uuid,
	"seq" integer
);
--> statement-breakpoint
CREATE TABLE "attempts" (
	"run_id" uuid NOT NULL,
	"number" integer NOT NULL,
	"attempt" text NOT NULL,
	CONSTRAINT "attempts_run_id_number_pk" PRIMARY KEY("run_id","number")
);
--> statement-breakpoint
CREATE TABLE "events" (
	"run_id" uuid NOT NULL,
	"seq" integer NOT NULL,
	"row" integer NOT NULL,
	"kind" text NOT NULL,
	"note" text NOT NULL,
	"hash" text NOT NULL,
	"envelope" text NOT NULL,
	CONSTRAINT "events_run_id_seq_pk" PRIMARY KEY("run_id","seq")
);
--> statement-breakpoint
CREATE TABLE "runs" (
	"id" uuid PRIMARY KEY NOT NULL,
	"version" integer NOT NULL,
	"state" text NOT NULL,
	"length" integer NOT NULL,
	"head_hash" text NOT NULL,
	"started_at" double precision NOT NULL,
	"last_at" double precision NOT NULL,
	"slot" double precision NOT NULL,
	"lease_expires_at" double precision,
	"head" text,
	"record" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tool_versions" (
	"version" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"declaration" text NOT NULL,
	"loaded_at" double precision NOT NULL
);
--> statement-breakpoint
CREATE INDEX "actions_by_run" ON "actions" USING btree ("run_id","seq");--> statement-breakpoint
CREATE INDEX "actions_by_kind" ON "actions" USING btree ("action","at");--> statement-breakpoint
CREATE INDEX "runs_by_activity" ON "runs" USING btree ("slot");--> statement-breakpoint
CREATE INDEX "runs_by_state" ON "runs" USING btree ("state","slot");