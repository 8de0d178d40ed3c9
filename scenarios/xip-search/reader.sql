SELECT sum(val) FROM items;
