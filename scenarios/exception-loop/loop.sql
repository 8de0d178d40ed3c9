DO $$
BEGIN
    FOR i IN 1 .. :iterations LOOP
        BEGIN
        EXCEPTION WHEN OTHERS THEN
        END;
    END LOOP;
END
$$;
