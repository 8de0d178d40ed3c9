CREATE TABLE wide (id serial PRIMARY KEY, c1 int, c2 int, c3 int, c4 int, c5 int, c6 int, c7 int, c8 int, c9 int,
  c10 int, c11 int, c12 int, c13 int, c14 int, c15 int, c16 int, c17 int, c18 int, c19 int, c20 int, c21 int, c22 int,
  c23 int, c24 int, c25 int, c26 int, c27 int, c28 int, c29 int, c30 int, c31 int, c32 int, c33 int, c34 int, c35 int,
  c36 int, c37 int, c38 int, c39 int, c40 int, c41 int, c42 int, c43 int, c44 int, c45 int, c46 int, c47 int, c48 int,
  c49 int, c50 int, c51 int, c52 int, c53 int, c54 int, c55 int, c56 int, c57 int, c58 int, c59 int, c60 int, c61 int,
  c62 int, c63 int, c64 int, c65 int, c66 int, c67 int, c68 int, c69 int, c70 int, c71 int, c72 int, c73 int, c74 int,
  c75 int, c76 int, c77 int, c78 int, c79 int, c80 int, c81 int, c82 int, c83 int, c84 int, c85 int, c86 int, c87 int,
  c88 int, c89 int, c90 int, c91 int, c92 int, c93 int, c94 int, c95 int, c96 int, c97 int, c98 int, c99 int,
  c100 int);
INSERT INTO wide SELECT g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g,
  g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g,
  g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g, g FROM generate_series(1,
  100000) AS g;
CREATE INDEX ON wide (c1); CREATE INDEX ON wide (c2); CREATE INDEX ON wide (c3); CREATE INDEX ON wide (c4);
CREATE INDEX ON wide (c5); CREATE INDEX ON wide (c6); CREATE INDEX ON wide (c7); CREATE INDEX ON wide (c8);
CREATE INDEX ON wide (c9); CREATE INDEX ON wide (c10); CREATE INDEX ON wide (c11); CREATE INDEX ON wide (c12);
CREATE INDEX ON wide (c13); CREATE INDEX ON wide (c14); CREATE INDEX ON wide (c15); CREATE INDEX ON wide (c16);
CREATE INDEX ON wide (c17); CREATE INDEX ON wide (c18); CREATE INDEX ON wide (c19); CREATE INDEX ON wide (c20);
CREATE INDEX ON wide (c21); CREATE INDEX ON wide (c22); CREATE INDEX ON wide (c23); CREATE INDEX ON wide (c24);
CREATE INDEX ON wide (c25); CREATE INDEX ON wide (c26); CREATE INDEX ON wide (c27); CREATE INDEX ON wide (c28);
CREATE INDEX ON wide (c29); CREATE INDEX ON wide (c30); CREATE INDEX ON wide (c31); CREATE INDEX ON wide (c32);
CREATE INDEX ON wide (c33); CREATE INDEX ON wide (c34); CREATE INDEX ON wide (c35); CREATE INDEX ON wide (c36);
CREATE INDEX ON wide (c37); CREATE INDEX ON wide (c38); CREATE INDEX ON wide (c39); CREATE INDEX ON wide (c40);
CREATE INDEX ON wide (c41); CREATE INDEX ON wide (c42); CREATE INDEX ON wide (c43); CREATE INDEX ON wide (c44);
CREATE INDEX ON wide (c45); CREATE INDEX ON wide (c46); CREATE INDEX ON wide (c47); CREATE INDEX ON wide (c48);
CREATE INDEX ON wide (c49); CREATE INDEX ON wide (c50); CREATE INDEX ON wide (c51); CREATE INDEX ON wide (c52);
CREATE INDEX ON wide (c53); CREATE INDEX ON wide (c54); CREATE INDEX ON wide (c55); CREATE INDEX ON wide (c56);
CREATE INDEX ON wide (c57); CREATE INDEX ON wide (c58); CREATE INDEX ON wide (c59); CREATE INDEX ON wide (c60);
CREATE INDEX ON wide (c61); CREATE INDEX ON wide (c62); CREATE INDEX ON wide (c63); CREATE INDEX ON wide (c64);
CREATE INDEX ON wide (c65); CREATE INDEX ON wide (c66); CREATE INDEX ON wide (c67); CREATE INDEX ON wide (c68);
CREATE INDEX ON wide (c69); CREATE INDEX ON wide (c70); CREATE INDEX ON wide (c71); CREATE INDEX ON wide (c72);
CREATE INDEX ON wide (c73); CREATE INDEX ON wide (c74); CREATE INDEX ON wide (c75); CREATE INDEX ON wide (c76);
CREATE INDEX ON wide (c77); CREATE INDEX ON wide (c78); CREATE INDEX ON wide (c79); CREATE INDEX ON wide (c80);
CREATE INDEX ON wide (c81); CREATE INDEX ON wide (c82); CREATE INDEX ON wide (c83); CREATE INDEX ON wide (c84);
CREATE INDEX ON wide (c85); CREATE INDEX ON wide (c86); CREATE INDEX ON wide (c87); CREATE INDEX ON wide (c88);
CREATE INDEX ON wide (c89); CREATE INDEX ON wide (c90); CREATE INDEX ON wide (c91); CREATE INDEX ON wide (c92);
CREATE INDEX ON wide (c93); CREATE INDEX ON wide (c94); CREATE INDEX ON wide (c95); CREATE INDEX ON wide (c96);
CREATE INDEX ON wide (c97); CREATE INDEX ON wide (c98); CREATE INDEX ON wide (c99); CREATE INDEX ON wide (c100);
