\set item random(1, 200) * 250
SELECT restock(:item);
