-- Samples a running server for `xactsim import --stats`. It changes nothing, takes no xid, reads no table
-- of yours, and prints no query text. The role needs only pg_monitor. For PostgreSQL 13 to 18.
--
--     psql -X -f collect.sql [-v seconds=10] > stats.txt
\set QUIET on
\set ON_ERROR_STOP on
\pset format unaligned
\pset tuples_only on
\pset expanded off
\pset pager off
\if :{?seconds}
\else
    \set seconds 10
\endif

BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY;

SELECT jsonb_build_object(
    'xactsim', 'server',
    'version', current_setting('server_version_num')::int / 10000,
    'standby', pg_is_in_recovery(),
    'sees_all_sessions', pg_has_role('pg_read_all_stats', 'usage'),
    'largest_table_rows', (SELECT max(reltuples)::bigint FROM pg_class WHERE relkind = 'r'),
    'settings', (SELECT jsonb_object_agg(name, current_setting(name)) FROM pg_settings WHERE name IN (
        'shared_buffers', 'subtransaction_buffers', 'transaction_buffers', 'multixact_offset_buffers',
        'multixact_member_buffers', 'max_connections', 'max_locks_per_transaction', 'synchronous_commit', 'fsync',
        'wal_level', 'wal_writer_delay', 'checkpoint_timeout', 'hot_standby_feedback', 'deadlock_timeout',
        'commit_delay', 'commit_siblings', 'plan_cache_mode')));

-- Of pg_stat_statements, only the number of calls of each kind of statement.
SELECT coalesce((
    SELECT format($$(SELECT jsonb_object_agg(kind, calls) FROM (
                         SELECT upper(substring(query FROM '(?i)^\s*(select|insert|update|delete|savepoint)\M')) AS kind,
                                sum(calls) AS calls
                           FROM %s.pg_stat_statements GROUP BY 1) AS kinds WHERE kind IS NOT NULL)$$,
                  extnamespace::regnamespace)
      FROM pg_extension WHERE extname = 'pg_stat_statements'
       AND EXISTS (SELECT FROM pg_settings WHERE name = 'pg_stat_statements.max')), 'NULL') AS statements
\gset

-- mxid_age() measures from the next MultiXact, so it counts them, modulo 2^32.
SELECT format($$
    SELECT jsonb_build_object(
        'xactsim', 'counters',
        'time_s', extract(epoch FROM clock_timestamp()),
        'xids', txid_snapshot_xmax(txid_current_snapshot()),
        'multixacts', mxid_age('1'),
        'transactions', (SELECT sum(xact_commit + xact_rollback) FROM pg_stat_database),
        'slru', (SELECT jsonb_object_agg(name, jsonb_build_object('blks_hit', blks_hit, 'blks_read', blks_read))
                   FROM pg_stat_slru),
        'statements', %s)$$, :'statements') AS counters
\gset

SELECT query FROM (
    SELECT 0, 0, :'counters'
    UNION ALL
    SELECT sample, step, query FROM generate_series(1, 50) AS sample, (VALUES
        (1, format('SELECT pg_sleep(%s), pg_stat_clear_snapshot() LIMIT 1', :seconds / 50.0)),
        (2, $$SELECT jsonb_build_object('xactsim', 'sessions', 'states', jsonb_object_agg(state, sessions)) FROM (
                  SELECT CASE WHEN state <> 'active' THEN 'idle'
                              ELSE coalesce(wait_event_type || ':' || wait_event, 'CPU') END AS state,
                         count(*) AS sessions
                    FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
                   GROUP BY 1) AS states$$)) AS steps (step, query)
    UNION ALL
    SELECT 51, 0, :'counters') AS queries (sample, step, query)
ORDER BY sample, step
\gexec

-- No view before 16 shows a backend's subxids. But an xid that is in progress and is no backend's own is a
-- subxid, open or released; an open one also holds a lock.
WITH oldest AS (
    SELECT pid, age(backend_xid) AS xid_age, extract(epoch FROM clock_timestamp() - xact_start) AS age_s
      FROM pg_stat_activity WHERE backend_xid IS NOT NULL AND backend_type = 'client backend'
     ORDER BY age(backend_xid) DESC LIMIT 1
), next AS (
    SELECT xmax + age((xmax % 4294967296)::text::xid) AS xid
      FROM txid_snapshot_xmax(txid_current_snapshot()) AS snapshot (xmax)
)
SELECT jsonb_build_object(
    'xactsim', 'oldest',
    'age_s', age_s,
    'xid_age', xid_age,
    'open_subxids', (SELECT count(*) - 1 FROM pg_locks
                      WHERE pid = oldest.pid AND locktype = 'transactionid' AND mode = 'ExclusiveLock'),
    'subxids', (SELECT count(*) FROM generate_series(next.xid - xid_age, least(next.xid - 1, next.xid - xid_age + 100000)) AS candidate
                 WHERE txid_status(candidate) = 'in progress'
                   AND (candidate % 4294967296)::text NOT IN (
                       SELECT backend_xid::text FROM pg_stat_activity WHERE backend_xid IS NOT NULL)))
  FROM oldest, next;

SELECT current_setting('server_version_num')::int >= 160000 AS shows_subxacts
\gset
\if :shows_subxacts
    SELECT jsonb_build_object('xactsim', 'subxacts', 'overflowed', count(*) FILTER (WHERE subxact_overflowed))
      FROM pg_stat_get_backend_idset() AS backend, pg_stat_get_backend_subxact(backend);
\endif

COMMIT;
