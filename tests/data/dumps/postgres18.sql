--
-- PostgreSQL database dump
--

\restrict Ikyo11pb5jdiePnQOgVbnSKlGwpLcBouo8VCSofIlvGhDtTIkZSjLCd3AHclGcX

-- Dumped from database version 18.6
-- Dumped by pg_dump version 18.6

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: billing; Type: SCHEMA; Schema: -; Owner: postgres
--

CREATE SCHEMA billing;


ALTER SCHEMA billing OWNER TO postgres;

--
-- Name: cents; Type: DOMAIN; Schema: public; Owner: postgres
--

CREATE DOMAIN public.cents AS bigint
	CONSTRAINT cents_check CHECK ((VALUE >= 0));


ALTER DOMAIN public.cents OWNER TO postgres;

--
-- Name: order_state; Type: TYPE; Schema: public; Owner: postgres
--

CREATE TYPE public.order_state AS ENUM (
    'new',
    'paid',
    'shipped'
);


ALTER TYPE public.order_state OWNER TO postgres;

--
-- Name: log_order(); Type: FUNCTION; Schema: billing; Owner: postgres
--

CREATE FUNCTION billing.log_order() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public'
    AS $$
BEGIN
    INSERT INTO billing.ledger (note) VALUES (TG_OP || ' ' || to_jsonb(NEW)::text);
    RETURN NEW;
EXCEPTION WHEN OTHERS THEN
    RETURN NEW;
END $$;


ALTER FUNCTION billing.log_order() OWNER TO postgres;

--
-- Name: total_of(bigint); Type: AGGREGATE; Schema: public; Owner: postgres
--

CREATE AGGREGATE public.total_of(bigint) (
    SFUNC = int8pl,
    STYPE = bigint
);


ALTER AGGREGATE public.total_of(bigint) OWNER TO postgres;

SET default_tablespace = '';

--
-- Name: ledger; Type: TABLE; Schema: billing; Owner: postgres
--

CREATE TABLE billing.ledger (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    note text
)
PARTITION BY RANGE (at);


ALTER TABLE billing.ledger OWNER TO postgres;

--
-- Name: ledger_id_seq; Type: SEQUENCE; Schema: billing; Owner: postgres
--

CREATE SEQUENCE billing.ledger_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE billing.ledger_id_seq OWNER TO postgres;

--
-- Name: ledger_id_seq; Type: SEQUENCE OWNED BY; Schema: billing; Owner: postgres
--

ALTER SEQUENCE billing.ledger_id_seq OWNED BY billing.ledger.id;


SET default_table_access_method = heap;

--
-- Name: ledger_rest; Type: TABLE; Schema: billing; Owner: postgres
--

CREATE TABLE billing.ledger_rest (
    id bigint DEFAULT nextval('billing.ledger_id_seq'::regclass) CONSTRAINT ledger_id_not_null NOT NULL,
    at timestamp with time zone DEFAULT now() CONSTRAINT ledger_at_not_null NOT NULL,
    note text
);


ALTER TABLE billing.ledger_rest OWNER TO postgres;

--
-- Name: products; Type: TABLE; Schema: billing; Owner: postgres
--

CREATE UNLOGGED TABLE billing.products (
    id integer NOT NULL,
    price public.cents
);


ALTER TABLE billing.products OWNER TO postgres;

--
-- Name: Customers; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public."Customers" (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    "E-mail" character varying(254) NOT NULL,
    profile jsonb DEFAULT '{}'::jsonb NOT NULL,
    tags text[],
    updated_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (fillfactor='70');


ALTER TABLE public."Customers" OWNER TO postgres;

--
-- Name: TABLE "Customers"; Type: COMMENT; Schema: public; Owner: postgres
--

COMMENT ON TABLE public."Customers" IS 'People; it''s who pays';


--
-- Name: orders; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.orders (
    id bigint NOT NULL,
    customer_id uuid NOT NULL,
    state public.order_state DEFAULT 'new'::public.order_state NOT NULL,
    total public.cents DEFAULT 0 NOT NULL,
    with_tax numeric(12,2) GENERATED ALWAYS AS (((total)::numeric * 1.2)) STORED
);

ALTER TABLE ONLY public.orders REPLICA IDENTITY FULL;


ALTER TABLE public.orders OWNER TO postgres;

--
-- Name: open_orders; Type: VIEW; Schema: public; Owner: postgres
--

CREATE VIEW public.open_orders AS
 SELECT o.id,
    c."E-mail"
   FROM (public.orders o
     JOIN public."Customers" c ON ((c.id = o.customer_id)));


ALTER VIEW public.open_orders OWNER TO postgres;

--
-- Name: order_lines; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.order_lines (
    order_id bigint NOT NULL,
    product_id integer NOT NULL,
    quantity smallint NOT NULL
);


ALTER TABLE public.order_lines OWNER TO postgres;

--
-- Name: orders_id_seq; Type: SEQUENCE; Schema: public; Owner: postgres
--

ALTER TABLE public.orders ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.orders_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: products; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.products (
    id integer NOT NULL,
    sku text NOT NULL,
    stock integer NOT NULL,
    CONSTRAINT products_stock_check CHECK ((stock >= 0))
)
WITH (fillfactor='50', autovacuum_enabled='false');


ALTER TABLE public.products OWNER TO postgres;

--
-- Name: products_id_seq; Type: SEQUENCE; Schema: public; Owner: postgres
--

CREATE SEQUENCE public.products_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.products_id_seq OWNER TO postgres;

--
-- Name: products_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: postgres
--

ALTER SEQUENCE public.products_id_seq OWNED BY public.products.id;


--
-- Name: stock_report; Type: MATERIALIZED VIEW; Schema: public; Owner: postgres
--

CREATE MATERIALIZED VIEW public.stock_report AS
 SELECT sum(stock) AS units
   FROM public.products
  WITH NO DATA;


ALTER MATERIALIZED VIEW public.stock_report OWNER TO postgres;

--
-- Name: ledger_rest; Type: TABLE ATTACH; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing.ledger ATTACH PARTITION billing.ledger_rest DEFAULT;


--
-- Name: ledger id; Type: DEFAULT; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing.ledger ALTER COLUMN id SET DEFAULT nextval('billing.ledger_id_seq'::regclass);


--
-- Name: products id; Type: DEFAULT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.products ALTER COLUMN id SET DEFAULT nextval('public.products_id_seq'::regclass);


--
-- Name: products products_pkey; Type: CONSTRAINT; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing.products
    ADD CONSTRAINT products_pkey PRIMARY KEY (id);


--
-- Name: Customers Customers_E-mail_key; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public."Customers"
    ADD CONSTRAINT "Customers_E-mail_key" UNIQUE ("E-mail");


--
-- Name: Customers Customers_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public."Customers"
    ADD CONSTRAINT "Customers_pkey" PRIMARY KEY (id);


--
-- Name: order_lines order_lines_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.order_lines
    ADD CONSTRAINT order_lines_pkey PRIMARY KEY (order_id, product_id);


--
-- Name: orders orders_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);


--
-- Name: products products_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.products
    ADD CONSTRAINT products_pkey PRIMARY KEY (id);


--
-- Name: ledger_at_idx; Type: INDEX; Schema: billing; Owner: postgres
--

CREATE INDEX ledger_at_idx ON ONLY billing.ledger USING btree (at);


--
-- Name: ledger_rest_at_idx; Type: INDEX; Schema: billing; Owner: postgres
--

CREATE INDEX ledger_rest_at_idx ON billing.ledger_rest USING btree (at);


--
-- Name: Customers_lower_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE INDEX "Customers_lower_idx" ON public."Customers" USING btree (lower(("E-mail")::text));


--
-- Name: Customers_profile_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE INDEX "Customers_profile_idx" ON public."Customers" USING gin (profile);


--
-- Name: orders_customer_id_total_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE INDEX orders_customer_id_total_idx ON public.orders USING btree (customer_id) INCLUDE (total);


--
-- Name: products_sku_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE UNIQUE INDEX products_sku_idx ON public.products USING btree (sku) WHERE (stock > 0);


--
-- Name: stock_report_units_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE UNIQUE INDEX stock_report_units_idx ON public.stock_report USING btree (units);


--
-- Name: ledger_rest_at_idx; Type: INDEX ATTACH; Schema: billing; Owner: postgres
--

ALTER INDEX billing.ledger_at_idx ATTACH PARTITION billing.ledger_rest_at_idx;


--
-- Name: order_stats; Type: STATISTICS; Schema: public; Owner: postgres
--

CREATE STATISTICS public.order_stats ON state, total FROM public.orders;


ALTER STATISTICS public.order_stats OWNER TO postgres;

--
-- Name: products no_deletes; Type: RULE; Schema: billing; Owner: postgres
--

CREATE RULE no_deletes AS
    ON DELETE TO billing.products DO INSTEAD NOTHING;


--
-- Name: products quiet; Type: TRIGGER; Schema: billing; Owner: postgres
--

CREATE TRIGGER quiet BEFORE UPDATE ON billing.products FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();


--
-- Name: orders log_order; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER log_order AFTER INSERT ON public.orders FOR EACH ROW EXECUTE FUNCTION billing.log_order();


--
-- Name: order_lines order_lines_order_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.order_lines
    ADD CONSTRAINT order_lines_order_id_fkey FOREIGN KEY (order_id) REFERENCES public.orders(id) ON DELETE CASCADE;


--
-- Name: order_lines order_lines_product_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.order_lines
    ADD CONSTRAINT order_lines_product_id_fkey FOREIGN KEY (product_id) REFERENCES public.products(id);


--
-- Name: orders orders_customer_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_customer_id_fkey FOREIGN KEY (customer_id) REFERENCES public."Customers"(id) DEFERRABLE INITIALLY DEFERRED;


--
-- Name: orders; Type: ROW SECURITY; Schema: public; Owner: postgres
--

ALTER TABLE public.orders ENABLE ROW LEVEL SECURITY;

--
-- Name: orders own; Type: POLICY; Schema: public; Owner: postgres
--

CREATE POLICY own ON public.orders USING (((customer_id)::text = current_setting('app.customer'::text)));


--
-- Name: TABLE "Customers"; Type: ACL; Schema: public; Owner: postgres
--

GRANT SELECT ON TABLE public."Customers" TO PUBLIC;


--
-- Name: TABLE orders; Type: ACL; Schema: public; Owner: postgres
--

GRANT SELECT ON TABLE public.orders TO PUBLIC;


--
-- Name: TABLE open_orders; Type: ACL; Schema: public; Owner: postgres
--

GRANT SELECT ON TABLE public.open_orders TO PUBLIC;


--
-- Name: TABLE order_lines; Type: ACL; Schema: public; Owner: postgres
--

GRANT SELECT ON TABLE public.order_lines TO PUBLIC;


--
-- Name: TABLE products; Type: ACL; Schema: public; Owner: postgres
--

GRANT SELECT ON TABLE public.products TO PUBLIC;


--
-- Name: TABLE stock_report; Type: ACL; Schema: public; Owner: postgres
--

GRANT SELECT ON TABLE public.stock_report TO PUBLIC;


--
-- PostgreSQL database dump complete
--

\unrestrict Ikyo11pb5jdiePnQOgVbnSKlGwpLcBouo8VCSofIlvGhDtTIkZSjLCd3AHclGcX

