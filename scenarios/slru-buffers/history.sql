-- A stride of 7,919 visits every row once, and gives neighbouring rows distant xids.
DO $$
BEGIN
    FOR i IN 0 .. 99999 LOOP
        UPDATE items SET val = val + 1 WHERE id = i * 7919 % 100000;
        IF (i + 1) % (100000 / :xids) = 0 THEN
            COMMIT;
        END IF;
    END LOOP;
END
$$;
