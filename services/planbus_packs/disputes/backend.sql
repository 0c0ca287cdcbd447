-- A made-up shop.
CREATE TABLE orders (
    id TEXT PRIMARY KEY, sku TEXT, quantity INTEGER, price REAL, shipping REAL,
    packed_sku TEXT, packed_quantity INTEGER, charged REAL
);
CREATE TABLE chats (order_id TEXT REFERENCES orders, party TEXT CHECK (party IN ('buyer', 'seller')), text TEXT);
CREATE TABLE refunds (order_id TEXT REFERENCES orders, amount REAL CHECK (amount > 0), payer TEXT);

INSERT INTO orders VALUES
    ('A1713', 'BOOK-ATLAS', 1, 38, 4.9, 'BOOK-ATLAS', 1, 42.9),
    ('A1726', 'BOOT-42', 1, 89, 4.9, 'BOOT-39', 1, 93.9),
    ('A1739', 'RUG-GREY', 1, 120, 4.9, 'RUG-GREY', 1, 124.9),
    ('A1752', 'CAPE-RED', 2, 19.5, 4.9, 'CAPE-RED', 2, 43.9),
    ('A1765', 'HONEY-500', 6, 8.5, 4.9, 'HONEY-500', 6, 55.9),
    ('A1778', 'BUDS-2', 1, 59, 4.9, 'BUDS-2', 1, 63.9),
    ('A1791', 'TEAPOT-1L', 1, 45, 4.9, 'TEAPOT-1L', 1, 49.9),
    ('A1804', 'FRAME-A2', 1, 32, 4.9, 'FRAME-A2', 1, 36.9),
    ('A1830', 'LAMP-DESK', 1, 27, 4.9, 'LAMP-DESK', 1, 31.9),
    ('A1817', 'LAPTOP-14', 1, 1299, 0, 'LAPTOP-14', 1, 1299),
    ('A1843', 'TOWEL-W', 6, 7.5, 4.9, 'TOWEL-W', 4, 49.9),
    ('A1973', 'KETTLE-2L', 1, 42, 4.9, 'KETTLE-2L', 1, 46.9),
    ('A1986', 'BOOK-BIRDS', 1, 24, 4.9, 'BOOK-BIRDS', 1, 57.8),
    ('A1999', 'TENT-2P', 1, 150, 4.9, 'TENT-2P', 1, 154.9);

INSERT INTO chats VALUES
    ('A1817', 'buyer', 'Where is my laptop?'),
    ('A1817', 'seller', 'The carrier says that it was left at your door.'),
    ('A1830', 'buyer', 'Nothing is on my doorstep.'),
    ('A1830', 'seller', 'Could you ask next door?'),
    ('A1830', 'buyer', 'Never mind, I found it with my neighbour.');
