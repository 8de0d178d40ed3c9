# Notices, timeouts and the markers that order their reports.
session first
setup { SET deadlock_timeout = '100s'; }
step "hold one" { SELECT pg_advisory_lock(1); }
step free       { DO $$ BEGIN RAISE NOTICE 'freeing % of %%', 1; PERFORM pg_advisory_unlock(1); END $$; }
step unused     { SELECT 1; }
teardown { SELECT pg_advisory_unlock_all(); }

session second
step brief { SET lock_timeout = '20ms'; }
step want  { SELECT pg_advisory_lock(1); }
step rows  { SELECT -5 AS n, 'text' AS t, NULL AS nothing, true AS b; SELECT 1 AS none WHERE false; }
teardown { RESET lock_timeout; SELECT pg_advisory_unlock_all(); }

permutation "hold one" want free rows
permutation "hold one" brief want(*) rows
permutation "hold one" rows(free notices 1) free
