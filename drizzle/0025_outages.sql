CREATE TABLE "outages" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"endpoint_id" uuid NOT NULL,
	"project" text NOT NULL,
	"tool" text NOT NULL,
	"needs" text NOT NULL,
	"cases" integer NOT NULL,
	"began_at" double precision NOT NULL,
	"grew_at" double precision NOT NULL
);
--> statement-breakpoint
ALTER TABLE "deliveries" ADD COLUMN "outage_id" uuid;--> statement-breakpoint
ALTER TABLE "endpoints" ADD COLUMN "quiet_until" double precision DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "outages" ADD CONSTRAINT "outages_endpoint_id_endpoints_id_fk" FOREIGN KEY ("endpoint_id") REFERENCES "public"."endpoints"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "deliveries_by_outage" ON "deliveries" USING btree ("outage_id","run_id") WHERE "deliveries"."outage_id" is not null;