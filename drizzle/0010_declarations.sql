CREATE TABLE "declaration_sets" (
	"number" integer PRIMARY KEY NOT NULL,
	"versions" text NOT NULL,
	"loaded_at" double precision NOT NULL
);
--> statement-breakpoint
CREATE TABLE "masked_names_held" (
	"name" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
-- A store that masks anything is read again: to find which masked names it holds, and to index each run under its family's mask.
DO $$ BEGIN
  IF EXISTS (SELECT FROM actions WHERE action = 'masking.change') THEN
    TRUNCATE search_chunks, search_runs, masked_values;
    UPDATE search_cursor SET version = version + 1, slot = 0;
  END IF;
END $$;
