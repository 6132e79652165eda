CREATE TABLE "run_secrets" (
	"run_id" uuid NOT NULL,
	"digest" text NOT NULL,
	"name" text NOT NULL,
	"value" text NOT NULL,
	"fresh" boolean NOT NULL,
	"added_in" bigint DEFAULT pg_current_xact_id()::text::int8 NOT NULL,
	CONSTRAINT "run_secrets_run_id_digest_name_pk" PRIMARY KEY("run_id","digest","name")
);
--> statement-breakpoint
CREATE TABLE "masked_names" (
	"name" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
DROP TABLE "masked_values" CASCADE;--> statement-breakpoint
DROP TABLE "masked_names_held" CASCADE;--> statement-breakpoint
CREATE INDEX "secrets_by_transaction" ON "run_secrets" USING btree ("added_in");--> statement-breakpoint
CREATE INDEX "fresh_secrets" ON "run_secrets" USING btree ("run_id") WHERE "run_secrets"."fresh";--> statement-breakpoint
CREATE INDEX "writes_by_original" ON "writes" USING btree ("copy_run") WHERE "writes"."copy_run" is not null;--> statement-breakpoint
-- The index is built again, without the values that were masked in one run and indexed in another.
TRUNCATE "search_chunks", "search_runs";--> statement-breakpoint
UPDATE "search_cursor" SET "version" = "version" + 1, "slot" = 0;
