-- Samples a running server for `xactsim import --stats`. It changes nothing, takes no xid, reads no table
-- of yours, and prints the names of tables but no query text. The role needs only pg_monitor.
-- For PostgreSQL 13 to 19. Connect to the busy database, because the figures for tables cover only that one.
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
    'minor_version', current_setting('server_version_num')::int % 10000,
    'standby', pg_is_in_recovery(),
    'sees_all_sessions', pg_has_role('pg_read_all_stats', 'usage'),
    'largest_table_rows', (SELECT max(reltuples)::bigint FROM pg_class WHERE relkind = 'r'),
    'settings', (SELECT jsonb_object_agg(name, CASE WHEN name = 'synchronous_standby_names' AND setting <> '' THEN '*'
                                                    ELSE current_setting(name) END) FROM pg_settings WHERE name IN (
        'synchronous_standby_names', 'max_replication_slots', 'vacuum_truncate', 'vacuum_cost_page_miss',
        'max_wal_size', 'checkpoint_completion_target', 'full_page_writes', 'wal_buffers', 'work_mem',
        'wal_log_hints', 'data_checksums', 'wal_compression', 'track_commit_timestamp',
        'max_parallel_workers_per_gather', 'jit', 'jit_above_cost',
        'shared_buffers', 'subtransaction_buffers', 'transaction_buffers', 'multixact_offset_buffers',
        'multixact_member_buffers', 'max_connections', 'max_locks_per_transaction', 'synchronous_commit', 'fsync',
        'wal_level', 'wal_writer_delay', 'checkpoint_timeout', 'hot_standby_feedback',
        'max_standby_streaming_delay', 'deadlock_timeout', 'statement_timeout', 'lock_timeout',
        'idle_in_transaction_session_timeout', 'default_transaction_isolation', 'transaction_timeout',
        'default_transaction_deferrable', 'max_pred_locks_per_transaction',
        'max_pred_locks_per_relation', 'max_pred_locks_per_page',
        'commit_delay', 'commit_siblings', 'plan_cache_mode', 'autovacuum', 'autovacuum_naptime',
        'autovacuum_max_workers', 'autovacuum_vacuum_threshold', 'autovacuum_vacuum_max_threshold',
        'autovacuum_vacuum_insert_threshold', 'autovacuum_analyze_threshold', 'autovacuum_vacuum_scale_factor',
        'autovacuum_vacuum_insert_scale_factor', 'autovacuum_analyze_scale_factor', 'autovacuum_vacuum_cost_delay',
        'autovacuum_vacuum_cost_limit', 'vacuum_cost_delay', 'vacuum_cost_limit', 'vacuum_cost_page_hit',
        'vacuum_cost_page_dirty', 'autovacuum_freeze_max_age', 'autovacuum_multixact_freeze_max_age',
        'vacuum_freeze_min_age', 'vacuum_multixact_freeze_min_age', 'vacuum_freeze_table_age',
        'vacuum_multixact_freeze_table_age', 'vacuum_failsafe_age')));

-- They have been read, and must not end this long transaction.
SELECT count(set_config(name, '0', true)) AS timeouts FROM pg_settings
 WHERE name IN ('statement_timeout', 'transaction_timeout', 'idle_in_transaction_session_timeout')
\gset

SELECT jsonb_build_object('xactsim', 'tables', 'rows', coalesce(jsonb_object_agg(name, reltuples::bigint), '{}'))
  FROM (SELECT CASE WHEN pg_table_is_visible(oid) THEN relname::text
                    ELSE relnamespace::regnamespace || '.' || relname END AS name, reltuples
          FROM pg_class
         WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND reltuples >= 0
           AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
         ORDER BY reltuples DESC LIMIT 1000) AS largest;

-- Of pg_stat_statements, only the number of calls of each kind of statement.
SELECT coalesce((
    SELECT format($$(SELECT jsonb_object_agg(kind, calls) FROM (
                         SELECT upper(substring(query FROM '(?i)^\s*(select|insert|update|delete|savepoint)\M')) AS kind,
                                sum(calls) AS calls
                           FROM %s.pg_stat_statements GROUP BY 1) AS kinds WHERE kind IS NOT NULL)$$,
                  extnamespace::regnamespace)
      FROM pg_extension JOIN pg_class ON (relname, relnamespace) = (extname, extnamespace)
     WHERE extname = 'pg_stat_statements'
       AND has_schema_privilege(extnamespace, 'USAGE') AND has_table_privilege(pg_class.oid, 'SELECT')
       AND EXISTS (SELECT FROM pg_settings WHERE name = 'pg_stat_statements.max')), 'NULL') AS statements
\gset

-- Whatever keeps dead row versions: the oldest of each kind. A session that only reads has an xmin and no xid.
-- age() would measure from its first call in this transaction, so the distance is worked out here.
SELECT $$(
    SELECT jsonb_agg(holder) FROM (
        SELECT DISTINCT ON (kind) kind, name, extract(epoch FROM clock_timestamp() - since) AS age_s,
               greatest((txid_snapshot_xmax(txid_current_snapshot()) - xid::text::bigint + 2147483648) % 4294967296
                        - 2147483648, 0) AS xid_age
          FROM (SELECT 'session', 'pid ' || pid || coalesce(', ' || state, ''), xact_start,
                       coalesce(backend_xmin, backend_xid)
                  FROM pg_stat_activity
                 WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
                   AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
                UNION ALL SELECT 'prepared', 'xid ' || transaction, prepared, transaction FROM pg_prepared_xacts
                UNION ALL SELECT 'slot', slot_name, NULL, coalesce(xmin, catalog_xmin) FROM pg_replication_slots
                UNION ALL SELECT 'standby', 'pid ' || pid, NULL, backend_xmin FROM pg_stat_replication
               ) AS holders (kind, name, since, xid)
         WHERE xid IS NOT NULL ORDER BY kind, since, xid_age DESC) AS holder)$$ AS holders
\gset

-- An index entry that is read and leads to no row is a dead version, unless the scan was index-only.
SELECT $$(
    SELECT jsonb_object_agg(relid::regclass, jsonb_build_object(
               'dead', n_dead_tup, 'live', n_live_tup, 'seq_scans', seq_scan, 'index_scans', idx_scan,
               'fetched', idx_tup_fetch, 'inserted', n_tup_ins, 'updated', n_tup_upd, 'deleted', n_tup_del,
               'entries_read', (SELECT sum(pg_stat_get_tuples_returned(indexrelid)) FROM pg_index WHERE indrelid = relid)))
      FROM (SELECT * FROM pg_stat_user_tables ORDER BY n_dead_tup DESC, relid LIMIT 50) AS tables)$$ AS dead
\gset

-- mxid_age() measures from the next MultiXact, so it counts them, modulo 2^32.
SELECT format($$
    SELECT jsonb_build_object(
        'xactsim', 'counters',
        'time_s', extract(epoch FROM clock_timestamp()),
        'xids', txid_snapshot_xmax(txid_current_snapshot()),
        'multixacts', mxid_age('1'),
        'transactions', (SELECT sum(xact_commit + xact_rollback) FROM pg_stat_database),
        'deadlocks', (SELECT sum(deadlocks) FROM pg_stat_database),
        'slru', (SELECT jsonb_object_agg(name, jsonb_build_object('blks_hit', blks_hit, 'blks_read', blks_read))
                   FROM pg_stat_slru),
        'replay_lag_bytes', CASE WHEN pg_is_in_recovery() THEN pg_last_wal_receive_lsn() - pg_last_wal_replay_lsn()
                                 ELSE (SELECT max(flush_lsn - replay_lsn) FROM pg_stat_replication) END,
        'statements', %s, 'holders', %s, 'tables', %s)$$, :'statements', :'holders', :'dead') AS counters
\gset

-- From 14 on, a statement can be named by its query id.
SELECT format($$
    WITH sessions AS (
        SELECT CASE WHEN state <> 'active' THEN 'idle'
                    ELSE coalesce(wait_event_type || ':' || wait_event, 'CPU') END AS state, %s AS query_id
          FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid())
    SELECT jsonb_build_object(
        'xactsim', 'sessions',
        'states', (SELECT jsonb_object_agg(state, count) FROM (SELECT state, count(*) FROM sessions GROUP BY 1) AS states),
        'queries', (SELECT jsonb_agg(queries) FROM (
                        SELECT state, query_id::text, count(*) FROM sessions WHERE state <> 'idle' AND query_id <> 0
                         GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 10) AS queries))$$,
    CASE WHEN current_setting('server_version_num')::int >= 140000 THEN 'query_id' ELSE '0' END) AS sessions
\gset

-- Reading pg_locks stops the lock manager for a moment, so only every fifth sample does. Long transactions are left
-- out of the counts, because a dump that holds thousands of locks takes each only once.
SELECT $$
    WITH locks AS MATERIALIZED (
        SELECT pid, locktype, mode, fastpath,
               CASE WHEN database = (SELECT oid FROM pg_database WHERE datname = current_database()) THEN relation END AS relation
          FROM pg_locks WHERE pid <> pg_backend_pid()
    ), weak AS (
        SELECT * FROM locks
         WHERE locktype = 'relation' AND mode IN ('AccessShareLock', 'RowShareLock', 'RowExclusiveLock')
           AND pid NOT IN (SELECT pid FROM pg_stat_activity WHERE xact_start < clock_timestamp() - interval '5 s')
    ), sessions AS (
        SELECT count(*) FILTER (WHERE fastpath) AS fast, count(*) FILTER (WHERE NOT fastpath) AS slow FROM weak GROUP BY pid
    )
    SELECT jsonb_build_object(
        'xactsim', 'locks', 'fast_path', sum(fast), 'shared_table', sum(slow), 'sessions', count(*),
        'sessions_off_fast_path', count(*) FILTER (WHERE slow > 0 AND fast >= 8),
        'most_locked_table', (SELECT mode() WITHIN GROUP (ORDER BY coalesce(inhparent, indrelid, relation))::regclass
                                FROM weak LEFT JOIN pg_index ON indexrelid = relation
                                          LEFT JOIN pg_inherits ON inhrelid = coalesce(indrelid, relation)
                               WHERE NOT fastpath),
        'hot_table', (SELECT mode() WITHIN GROUP (ORDER BY relation)::regclass FROM locks WHERE locktype = 'tuple'))
      FROM sessions$$ AS locks
\gset

SELECT query FROM (
    SELECT 0, 0, :'counters'
    UNION ALL
    SELECT sample, step, query FROM generate_series(1, 50) AS sample, (VALUES
        (1, format('SELECT pg_sleep(%s), pg_stat_clear_snapshot() LIMIT 1', :seconds / 50.0)),
        (2, :'sessions'),
        (3, :'locks')) AS steps (step, query)
     WHERE step < 3 OR sample % 5 = 0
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

SELECT jsonb_build_object('xactsim', 'ages', 'xids', max(age(datfrozenxid)), 'multixacts', max(mxid_age(datminmxid)))
  FROM pg_database;

SELECT current_setting('server_version_num')::int >= 160000 AS shows_subxacts
\gset
\if :shows_subxacts
    SELECT jsonb_build_object('xactsim', 'subxacts', 'overflowed', count(*) FILTER (WHERE subxact_overflowed))
      FROM pg_stat_get_backend_idset() AS backend, pg_stat_get_backend_subxact(backend);
\endif

COMMIT;
