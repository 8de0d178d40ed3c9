setup    { CREATE TABLE stock (sku int PRIMARY KEY, qty int); INSERT INTO stock VALUES (1, 5); }
teardown { DROP TABLE stock; }

session buyer
step take { BEGIN; SAVEPOINT s; UPDATE stock SET qty = qty - 1 WHERE sku = 1; }
step undo { ROLLBACK TO s; }
step done { COMMIT; }

session rival
step also { UPDATE stock SET qty = qty - 1 WHERE sku = 1 RETURNING qty; }

permutation take also undo done
