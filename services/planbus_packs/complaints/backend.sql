-- The help desk of a made-up service that hosts online shops.
CREATE TABLE categories (category TEXT PRIMARY KEY, owner TEXT NOT NULL, kind TEXT NOT NULL, diagnostic TEXT);
CREATE TABLE tickets (
    ticket INTEGER PRIMARY KEY, complaint TEXT NOT NULL, category TEXT NOT NULL, owner TEXT NOT NULL, routed_by TEXT NOT NULL
);
CREATE TABLE comments (ticket INTEGER NOT NULL REFERENCES tickets, body TEXT NOT NULL);

-- Lines for `planbus kb add`. The vote's own answers are left out, or it would learn its mistakes.
CREATE VIEW lessons AS
    SELECT json_object('id', 'ticket-' || ticket, 'text', complaint, 'label', category) AS line
    FROM tickets WHERE routed_by = 'person';

INSERT INTO categories VALUES
    ('billing', 'billing-team', 'product', NULL),
    ('shipping_setup', 'shop-advisers', 'product', NULL),
    ('account_access', 'accounts-team', 'product', NULL),
    ('payout_missing', 'payouts-on-call', 'technical', 'trace_payout'),
    ('payment_failed', 'checkout-on-call', 'technical', 'check_payment'),
    ('shop_down', 'hosting-on-call', 'technical', 'check_domain'),
    ('abuse', 'trust-and-safety', 'other', NULL),
    ('service', 'support-leads', 'other', NULL);

CREATE TABLE payouts (payout TEXT PRIMARY KEY COLLATE NOCASE, amount TEXT, state TEXT, cause TEXT);
INSERT INTO payouts VALUES
    ('PO-7731', '1840.00 EUR', 'returned by the bank', 'the account holder''s name does not match'),
    ('PO-7732', '312.50 EUR', 'on its way', NULL),
    ('PO-7733', '9200.00 EUR', 'held', 'the identity check has not been finished');

CREATE TABLE payments ("order" TEXT COLLATE NOCASE, attempt INTEGER, method TEXT, result TEXT);
INSERT INTO payments VALUES
    ('A-5120', 1, 'card', 'the 3-D Secure check timed out'),
    ('A-5120', 2, 'card', 'declined by the issuer: insufficient funds'),
    ('A-5121', 1, 'wallet', 'paid');

CREATE TABLE domains (domain TEXT PRIMARY KEY, dns TEXT, certificate TEXT);
INSERT INTO domains VALUES
    ('teapots.example', 'points to another host', 'could not be renewed'),
    ('socks.example', 'correct', 'valid');
