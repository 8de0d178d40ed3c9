-- The LOCK times out, and the client rolls back to the savepoint and tries again.
BEGIN;
\repeat :tries
SAVEPOINT attempt;
SET LOCAL statement_timeout = 1;
\try
LOCK TABLE busy IN ACCESS EXCLUSIVE MODE;
\catch 57014
ROLLBACK TO SAVEPOINT attempt;
\endtry
\endrepeat
\sleep 600 s
COMMIT;
