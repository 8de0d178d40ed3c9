\set item random(1, 49000)
SELECT i.price, s.region FROM items i JOIN shops s ON s.id = i.shop WHERE i.code = :item;
SELECT id, price FROM items WHERE price >= :item ORDER BY price LIMIT 25;
