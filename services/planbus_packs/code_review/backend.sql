-- Made-up changes. Each one's diff is read from changes/NUMBER.diff.
CREATE TABLE changes (repository TEXT, number INTEGER, head TEXT NOT NULL, diff TEXT, PRIMARY KEY (repository, number));
CREATE TABLE comments (repository TEXT, number INTEGER, path TEXT, side TEXT, line INTEGER, body TEXT NOT NULL);

INSERT INTO changes (repository, number, head) VALUES
    ('shop/orders', 1, '4be1c07a'),
    ('shop/orders', 2, '91d3f5e2'),
    ('shop/orders', 3, 'c2a86b19'),
    ('shop/orders', 4, '7f40e9d6');
