CREATE TABLE "statement_exceptions" (
	"statement" uuid NOT NULL,
	"position" integer NOT NULL,
	"finding" text NOT NULL,
	"result" text NOT NULL,
	"amount" numeric,
	"currency" text,
	"run_id" uuid,
	"seq" integer,
	"facts" text NOT NULL,
	"payment_id" text,
	"reference" text,
	"explanation" integer,
	CONSTRAINT "statement_exceptions_statement_position_pk" PRIMARY KEY("statement","position")
);
--> statement-breakpoint
CREATE TABLE "statement_matches" (
	"statement" uuid NOT NULL,
	"part" integer NOT NULL,
	"rows" integer[] NOT NULL,
	"run_ids" uuid[] NOT NULL,
	"seqs" integer[] NOT NULL,
	CONSTRAINT "statement_matches_statement_part_pk" PRIMARY KEY("statement","part")
);
--> statement-breakpoint
CREATE TABLE "statements" (
	"id" uuid PRIMARY KEY NOT NULL,
	"tool" text NOT NULL,
	"projects" text[],
	"digest" text NOT NULL,
	"header" text NOT NULL,
	"reading" text NOT NULL,
	"started_at" double precision NOT NULL,
	"action" integer
);
--> statement-breakpoint
CREATE INDEX "exceptions_by_finding" ON "statement_exceptions" USING btree ("finding");--> statement-breakpoint
CREATE INDEX "exceptions_by_write" ON "statement_exceptions" USING btree ("run_id","seq") WHERE "statement_exceptions"."run_id" is not null;--> statement-breakpoint
CREATE INDEX "unexplained_exceptions" ON "statement_exceptions" USING btree ("statement","position") WHERE "statement_exceptions"."explanation" is null;--> statement-breakpoint
CREATE UNIQUE INDEX "statements_by_digest" ON "statements" USING btree ("digest") WHERE "statements"."action" is not null;--> statement-breakpoint
CREATE INDEX "statements_by_action" ON "statements" USING btree ("action");--> statement-breakpoint
CREATE INDEX "statements_by_header" ON "statements" USING btree ("header");