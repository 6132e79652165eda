CREATE TABLE "lookups" (
	"run_id" uuid NOT NULL,
	"seq" integer NOT NULL,
	"tool" text NOT NULL,
	"project" text NOT NULL,
	"since" double precision NOT NULL,
	"next_at" double precision,
	"round" integer DEFAULT 0 NOT NULL,
	"tries" integer DEFAULT 0 NOT NULL,
	"answer_id" uuid,
	"finding" text,
	"to_settle" boolean DEFAULT false NOT NULL,
	CONSTRAINT "lookups_run_id_seq_pk" PRIMARY KEY("run_id","seq")
);
--> statement-breakpoint
CREATE TABLE "provider_answers" (
	"id" uuid PRIMARY KEY NOT NULL,
	"run_id" uuid NOT NULL,
	"seq" integer NOT NULL,
	"at" double precision NOT NULL,
	"finding" text NOT NULL,
	"why" text NOT NULL,
	"output" text,
	"records" text,
	"ref" text
);
--> statement-breakpoint
CREATE INDEX "due_lookups" ON "lookups" USING btree ("tool","next_at") WHERE "lookups"."next_at" is not null;--> statement-breakpoint
CREATE INDEX "lookups_to_settle" ON "lookups" USING btree ("run_id") WHERE "lookups"."to_settle";--> statement-breakpoint
CREATE INDEX "answers_by_write" ON "provider_answers" USING btree ("run_id","seq");--> statement-breakpoint
CREATE INDEX "answers_by_ref" ON "provider_answers" USING btree ("ref") WHERE "provider_answers"."ref" is not null;