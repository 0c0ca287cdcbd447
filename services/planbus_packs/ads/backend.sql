-- A made-up ad platform. Amounts are in yuan, and a day is a day in Asia/Shanghai.
-- An advertiser reads the sample account, whose name is empty, until their first write gives them a copy of their own.

CREATE TABLE accounts (account TEXT PRIMARY KEY, cash REAL NOT NULL, bonus REAL NOT NULL);
INSERT INTO accounts VALUES ('', 8200, 500);

CREATE TABLE campaigns (
    account TEXT NOT NULL REFERENCES accounts,
    id INTEGER NOT NULL,
    name TEXT NOT NULL COLLATE NOCASE,
    product_line TEXT NOT NULL,
    status TEXT NOT NULL,
    daily_budget REAL NOT NULL,
    bid REAL NOT NULL,
    PRIMARY KEY (account, id),
    UNIQUE (account, name)
);
INSERT INTO campaigns VALUES
    ('', 101, 'Brand words', 'search', 'running', 600, 1.2),
    ('', 102, 'Running shoes', 'search', 'running', 1200, 2.0),
    ('', 103, 'Spring sale', 'feed', 'running', 800, 0.8),
    ('', 104, '老客召回', 'feed', 'running', 300, 0.6),
    ('', 105, '新品短视频', 'video', 'running', 1500, 1.5),
    ('', 106, 'Winter coats', 'video', 'paused', 900, 1.0);

-- What each sample campaign delivers on an average day. The days count back from today, so reports never go stale.
CREATE TABLE delivery (id INTEGER PRIMARY KEY, first_days_ago, last_days_ago, spend, roi, cost_per_click);
INSERT INTO delivery VALUES
    (101, 730, 0, 420, 14.5, 0.9),
    (102, 730, 0, 980, 6.2, 1.7),
    (103, 120, 0, 640, 3.4, 0.6),
    (104, 400, 0, 210, 12.4, 0.5),
    (105, 75, 0, 1250, 1.6, 1.3),
    (106, 200, 20, 700, 2.3, 0.9);

CREATE VIEW daily AS
WITH RECURSIVE days (ago) AS (SELECT 0 UNION ALL SELECT ago + 1 FROM days WHERE ago < 730),
dated AS (SELECT ago, date('now', '+8 hours', -ago || ' days') AS day FROM days),
varied AS (
    SELECT *, CAST(julianday(day) AS INTEGER) * id AS noise
    FROM dated JOIN delivery ON ago BETWEEN last_days_ago AND first_days_ago
),
spent AS (SELECT *, round(spend * (85 + noise % 997 * (noise % 89) % 31) / 100.0, 2) AS cost FROM varied)
SELECT id, day, cost AS spend, round(cost * roi * (92 + noise % 991 % 17) / 100, 2) AS revenue,
    CAST(cost / cost_per_click AS INTEGER) AS clicks
FROM spent;

-- Every account holds these. `min_spend` is what the account must have spent on that product line in the last 7 days.
CREATE TABLE coupons (
    code TEXT PRIMARY KEY COLLATE NOCASE, amount, product_line, min_spend, starts_in_days, ends_in_days, used_days_ago
);
INSERT INTO coupons VALUES
    ('WELCOME100', 100, NULL, 0, -90, 30, 45),
    ('SUMMER200', 200, NULL, 0, -40, -3, NULL),
    ('FEED300', 300, 'feed', 10000, -10, 20, NULL),
    ('VIDEO150', 150, 'video', 5000, -10, 20, NULL),
    ('LAUNCH500', 500, NULL, 0, 5, 35, NULL);
