\set topic random(1, 60000)
UPDATE board b SET tickets = tickets + 1 FROM topic t WHERE t.id = :topic AND b.id = t.board;
