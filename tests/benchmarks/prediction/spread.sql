-- Rows that are next to each other get xids on different pages of pg_subtrans, :pages of them in all.
DO $$
BEGIN
    FOR page IN 0 .. :pages - 1 LOOP
        UPDATE t SET v = v + 1 WHERE id % :pages = page;
        FOR i IN 1 .. 2047 LOOP
            BEGIN
                INSERT INTO log VALUES (i);
            EXCEPTION WHEN OTHERS THEN NULL;
            END;
        END LOOP;
        COMMIT;
    END LOOP;
END $$;
