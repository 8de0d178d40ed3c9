-- The schema behind the dumps in this folder. Each is `pg_dump --schema-only` of it, by the version in its name.
CREATE SCHEMA billing;
CREATE TYPE order_state AS ENUM ('new', 'paid', 'shipped');
CREATE DOMAIN cents AS bigint CHECK (VALUE >= 0);
CREATE TABLE "Customers" (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    "E-mail" varchar(254) NOT NULL UNIQUE,
    profile jsonb NOT NULL DEFAULT '{}',
    tags text[],
    updated_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 70);
CREATE INDEX ON "Customers" (lower("E-mail"));
CREATE INDEX ON "Customers" USING gin (profile);
COMMENT ON TABLE "Customers" IS 'People; it''s who pays';
CREATE TABLE products (id serial PRIMARY KEY, sku text NOT NULL, stock integer NOT NULL CHECK (stock >= 0))
    WITH (fillfactor = 50, autovacuum_enabled = false);
CREATE UNIQUE INDEX ON products (sku) WHERE stock > 0;
CREATE TABLE orders (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    customer_id uuid NOT NULL REFERENCES "Customers" DEFERRABLE INITIALLY DEFERRED,
    state order_state NOT NULL DEFAULT 'new',
    total cents NOT NULL DEFAULT 0,
    with_tax numeric(12, 2) GENERATED ALWAYS AS (total * 1.2) STORED
);
CREATE INDEX ON orders (customer_id) INCLUDE (total);
CREATE TABLE order_lines (
    order_id bigint REFERENCES orders ON DELETE CASCADE,
    product_id integer REFERENCES products,
    quantity smallint NOT NULL,
    PRIMARY KEY (order_id, product_id)
);
CREATE TABLE billing.ledger (id bigserial, at timestamptz NOT NULL DEFAULT now(), note text) PARTITION BY RANGE (at);
CREATE TABLE billing.ledger_rest PARTITION OF billing.ledger DEFAULT;
CREATE INDEX ON billing.ledger (at);
CREATE UNLOGGED TABLE billing.products (id integer PRIMARY KEY, price cents);
CREATE VIEW open_orders AS SELECT o.id, c."E-mail" FROM orders o JOIN "Customers" c ON c.id = o.customer_id;
CREATE MATERIALIZED VIEW stock_report AS SELECT sum(stock) AS units FROM products;
CREATE UNIQUE INDEX ON stock_report (units);
CREATE FUNCTION billing.log_order() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = public AS $$
BEGIN
    INSERT INTO billing.ledger (note) VALUES (TG_OP || ' ' || to_jsonb(NEW)::text);
    RETURN NEW;
EXCEPTION WHEN OTHERS THEN
    RETURN NEW;
END $$;
CREATE TRIGGER log_order AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION billing.log_order();
CREATE TRIGGER quiet BEFORE UPDATE ON billing.products FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
CREATE AGGREGATE total_of(bigint) (sfunc = int8pl, stype = bigint);
CREATE STATISTICS order_stats ON state, total FROM orders;
CREATE RULE no_deletes AS ON DELETE TO billing.products DO INSTEAD NOTHING;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON orders USING (customer_id::text = current_setting('app.customer'));
ALTER TABLE orders REPLICA IDENTITY FULL;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC;
